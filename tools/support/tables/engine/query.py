"""Runs one SELECT that a model wrote, over the permitted tables only."""

import json
import math
import re
from decimal import Decimal

import duckdb

from vitrina import ToolError

from . import Connection, Json, connect, identifier, literal

CELL_CHARACTERS = 2000
TABLE_FUNCTIONS = ("range", "generate_series", "unnest", "json_each", "json_tree")
SYSTEM_VIEWS = ("duckdb_", "pragma_", "pg_", "sqlite_")
SYSTEM_FUNCTIONS = ("current_setting", "json_serialize_plan")  # Settings name the host's folders.
NUMERIC = re.compile(r"u?(tiny|small|big|huge)int|u?integer|float|double|decimal")
READ_ONLY = "The tables are read-only: send exactly one SELECT."


def run(memory: int, sql: str, tables: dict[str, Json], max_rows: int) -> Json:
    """Return the result's `columns`, which of them are `numeric`, its first `rows`, and the tables `used`."""
    with connect(memory, threads=1) as connection:
        used: list[str] = []
        try:
            select = _one_select(connection, sql)
            used = _tables_used(connection, select, tables)
            _open(connection, [tables[name] for name in used])
            return fetch(connection.sql(select), max_rows) | {"used": used}
        except duckdb.OutOfMemoryException:
            raise
        except duckdb.Error as error:
            message = re.sub(r"\n+LINE \d+:.*", "", str(error), flags=re.DOTALL)[:600]
            columns = [f"{name}({_columns(tables[name])})"[:600] for name in used]
            raise ToolError("\n".join([message, "The dialect is DuckDB. Fix the query and retry.", *columns])) from None


def _one_select(connection: Connection, sql: str) -> str:
    statements = connection.extract_statements(sql)
    if [statement.type for statement in statements] != [duckdb.StatementType.SELECT]:
        pivot = " PIVOT needs its values listed: ON column IN (...)." if "pivot" in sql.lower() else ""
        raise ToolError(READ_ONLY + pivot)
    return statements[0].query


def _tables_used(connection: Connection, select: str, tables: dict[str, Json]) -> list[str]:
    """List the tables that the query reads. Raises ToolError if it reads anything else, or writes inside a WITH."""
    nodes: list[Json] = []

    def collect(node: Json) -> Json:
        nodes.append(node)
        return node

    [(tree,)] = connection.execute("SELECT json_serialize_sql(?)", [select]).fetchall()
    json.loads(tree, object_hook=collect)
    aliases = {entry["key"].lower() for node in nodes for entry in node.get("cte_map", {}).get("map", ())}
    choices = f"The tables are: {', '.join(tables)}. list_tables gives their columns."
    used = []
    for node in nodes:
        kind = str(node.get("type"))
        if node.get("error") or kind.endswith("_QUERY_NODE"):
            raise ToolError(READ_ONLY)
        if kind == "TABLE_FUNCTION" and (name := node["function"].get("function_name")) not in TABLE_FUNCTIONS:
            raise ToolError(f"{name}() is not allowed: a query reads no files, addresses or settings. {choices}")
        if node.get("function_name") in SYSTEM_FUNCTIONS:
            raise ToolError(f"{node['function_name']}() is not allowed: a query reads no settings.")
        if kind == "SHOW_REF" and not node.get("query"):
            raise ToolError(f"SHOW is not available. {choices}")
        if kind == "BASE_TABLE":
            name = node["table_name"].lower()
            if name in tables:
                used.append(name)
            elif name not in aliases or name.startswith(SYSTEM_VIEWS) or node["schema_name"]:
                raise ToolError(f"There is no table {node['table_name']!r}. {choices}")
    return list(dict.fromkeys(used))


def _open(connection: Connection, tables: list[Json]) -> None:
    """Make the tables visible, then turn off file access. That still guards if a query gets past `_tables_used`."""
    for table in tables:
        name, path = identifier(table["name"]), literal(table["path"])
        if table["sample"]:
            types = ", ".join(f"{literal(column['name'])}: {literal(column['type'])}" for column in table["columns"])
            source = f"read_csv({path}, header = true, auto_detect = false, columns = {{{types}}})"
            connection.execute(f"CREATE TABLE {name} AS FROM {source}")
        else:
            database = identifier(table["store"])
            connection.execute(f"ATTACH IF NOT EXISTS {path} AS {database} (READ_ONLY)")
            connection.execute(f"CREATE VIEW {name} AS FROM {database}.{name}")
    connection.execute("SET enable_external_access = false; SET lock_configuration = true")


def fetch(result: duckdb.DuckDBPyRelation, max_rows: int) -> Json:
    numeric = [bool(NUMERIC.fullmatch(kind.id)) for kind in result.types]
    cells = [
        f"#{at}" if is_number or kind.id == "boolean" else f"left(#{at}::VARCHAR, {CELL_CHARACTERS + 1})"
        for at, (kind, is_number) in enumerate(zip(result.types, numeric, strict=True), 1)
    ]
    rows = result.limit(max_rows + 1).project(", ".join(cells)).fetchall()
    return {
        "columns": result.columns,
        "numeric": numeric,
        "rows": [[plain(cell) for cell in row] for row in rows[:max_rows]],
        "more": len(rows) > max_rows,
    }


def plain(cell: object) -> object:
    """Convert a cell to a JSON value, without the rounding noise in a float's last digits."""
    if isinstance(cell, Decimal):
        return int(cell) if cell == cell.to_integral_value() else float(cell)
    if isinstance(cell, float):
        if not math.isfinite(cell):
            return str(cell)
        rounded = float(f"{cell:.13g}") if abs(cell) < 1e11 else round(cell, 2)
        return int(rounded) if rounded.is_integer() and abs(rounded) < 1e15 else rounded
    if isinstance(cell, str) and len(cell) > CELL_CHARACTERS:
        return cell[:CELL_CHARACTERS] + "… (cut)"
    return cell


def _columns(table: Json) -> str:
    return ", ".join(f"{column['name']} {column['type']}" for column in table["columns"])
