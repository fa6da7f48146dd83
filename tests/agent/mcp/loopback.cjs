// The reference server takes a port but no host. Preloading this keeps it on loopback, at a free port.
const { Server } = require("node:net");
const listen = Server.prototype.listen;
Server.prototype.listen = function (...args) {
  return listen.call(this, 0, "127.0.0.1", args.find((arg) => typeof arg === "function"));
};
