BEGIN TRANSACTION;
CREATE TABLE chats (id TEXT PRIMARY KEY, person TEXT NOT NULL, title TEXT NOT NULL,
       folded_title TEXT NOT NULL, updated DOUBLE PRECISION NOT NULL, revision INTEGER NOT NULL);
INSERT INTO "chats" VALUES('d06d121c6e6ccfe3','owner','A sample of format 1. The replies are scripted.','a sample of format 1. the replies are scripted.',1.79888137199980306622e+09,1);
CREATE TABLE counters (name TEXT PRIMARY KEY, total BIGINT NOT NULL,
       made DOUBLE PRECISION NOT NULL);
CREATE TABLE entries (chat TEXT REFERENCES chats ON DELETE CASCADE, place INTEGER,
       folded_text TEXT NOT NULL, body TEXT NOT NULL, PRIMARY KEY (chat, place));
INSERT INTO "entries" VALUES('d06d121c6e6ccfe3',0,'a sample of format 1. the replies are scripted.','{"text":"A sample of format 1. The replies are scripted.","attachments":[{"name":"año.png","summary":"An image.","displays":[{"media_type":"image/gif","data":"R0lGODlhAQABAIAAAAAAAP///ywAAAAAAQABAAACAUwAOw==","kind":"image"}],"image":{"media_type":"image/gif","data":"R0lGODlhAQABAIAAAAAAAP///ywAAAAAAQABAAACAUwAOw==","kind":"image"},"failed":false}],"at":1798880000.0,"kind":"user"}');
INSERT INTO "entries" VALUES('d06d121c6e6ccfe3',1,'','{"model":"anthropic:scripted","system":"Be brief.","tools":[{"name":"show","description":"Show things.","schema":{"type":"object","properties":{}}}],"max_tokens":8192,"window":1000000,"effort":"low","temperature":null,"images":true,"kind":"setup"}');
INSERT INTO "entries" VALUES('d06d121c6e6ccfe3',2,'let me see.','{"model":"anthropic:scripted","parts":[{"text":"Hm.","opaque":{"type":"thinking","thinking":"Hm.","signature":"s"},"kind":"thought"},{"text":"Let me see.","opaque":null,"kind":"text"},{"id":"c1","name":"show","arguments":"{}","whole":true,"gate":"approval","why":"This call can change something.","preview":[{"label":"Total","value":"3","caption":"invented","kind":"figure"}],"opaque":null,"kind":"call"},{"id":"c2","name":"show","arguments":"{}","whole":true,"gate":"step","why":"","preview":[],"opaque":null,"kind":"call"},{"id":"c3","name":"show","arguments":"{\"cut","whole":false,"gate":null,"why":"","preview":[],"opaque":null,"kind":"call"}],"finish":"complete","usage":{"input":100,"output":20,"cache_read":50,"cache_write":10,"estimated":false,"cost":null},"left_out":0,"lesson":"A lesson.","at":1798880000.0,"seconds":1.5,"kind":"reply"}');
INSERT INTO "entries" VALUES('d06d121c6e6ccfe3',3,'','{"call_id":"c1","arguments":"{\"n\": 1}","kind":"decision"}');
INSERT INTO "entries" VALUES('d06d121c6e6ccfe3',4,'','{"call_id":"c1","status":"done","text":"Shown [Cut]","displays":[{"label":"Total","value":"3","caption":"invented","kind":"figure"},{"columns":["a","b"],"rows":[[1,null],[2.5,"x"]],"caption":"Two rows","kind":"table"},{"style":"line","x":["2027-01-01","2027-01-02"],"series":{"n":[1.0,null]},"title":"A chart","x_label":"day","y_label":"n","kind":"chart"},{"text":"1 + 2","language":"python","kind":"code"},{"items":[{"title":"Example","url":"https://example.com/","snippet":"A page"}],"kind":"links"},{"name":"a.txt","text":"año","kind":"file"},{"media_type":"image/gif","data":"R0lGODlhAQABAIAAAAAAAP///ywAAAAAAQABAAACAUwAOw==","kind":"image"}],"full":"Shown in full","by_person":false,"edited":true,"at":1798880002.0,"seconds":0.5,"kind":"result"}');
INSERT INTO "entries" VALUES('d06d121c6e6ccfe3',5,'','{"call_id":"c2","status":"failed","text":"Typed","displays":[],"full":"","by_person":true,"edited":false,"at":1798880003.0,"seconds":0.0,"kind":"result"}');
INSERT INTO "entries" VALUES('d06d121c6e6ccfe3',6,'','{"reason":"limit","text":"This turn reached its limit of 1 steps.","kind":"halt"}');
INSERT INTO "entries" VALUES('d06d121c6e6ccfe3',7,'','{"kind":"resume"}');
INSERT INTO "entries" VALUES('d06d121c6e6ccfe3',8,'a scripted answer.','{"model":"anthropic:scripted","parts":[{"text":"A scripted answer.","opaque":null,"kind":"text"}],"finish":"complete","usage":{"input":200,"output":5,"cache_read":0,"cache_write":0,"estimated":true,"cost":null},"left_out":0,"lesson":"","at":1798880004.0,"seconds":0.5,"kind":"reply"}');
CREATE TABLE format (version INTEGER PRIMARY KEY);
INSERT INTO "format" VALUES(1);
CREATE TABLE preferences (person TEXT PRIMARY KEY, body TEXT NOT NULL);
INSERT INTO "preferences" VALUES('owner','{"provider": "anthropic", "models": {"anthropic": "scripted"}, "assistant": "School data", "toggled": {"get_weather": true}, "system": null, "max_tokens": 8192, "effort": null, "temperature": null, "max_steps": 10, "host_default": ""}');
CREATE INDEX chats_by_person ON chats (person, updated);
COMMIT;
