"""Prints the docs page of the settings."""

from spark_core.clustersettings import CLUSTER_TABLE
from spark_core.settings import NOT_BUILT, TABLE, Computed, Setting
from spark_core.sqlsettings import SQL_TABLE

_PAGE = """\
# Settings

Set these with `SparkConf.set`, `spark-core submit --conf KEY=VALUE`, a `--properties-file` or
`$SPARK_CONF_DIR/spark-defaults.conf`; the earlier in this list wins. A size is a whole number and a unit
(`b`, `k`, `m`, `g`, `t`, `p`), in powers of 1024.

| Key | Default | Meaning |
|---|---|---|
{rows}

An unknown `spark.core.*` key is an error. Spark's other keys, such as those that tune the JVM, are accepted and
have no effect. The exceptions would change a result, so any value but the one shown is an error:

{refused}

## Clusters

These count only under the masters of [a cluster](cluster.md). A time is a number and `ms`, `s`, `m` or `h`.

| Key | Default | Meaning |
|---|---|---|
{cluster_rows}

## SQL

These may also be changed between queries, with `spark.conf.set` or `SET`.

| Key | Default | Meaning |
|---|---|---|
{sql_rows}

This page is written by `python -m spark_core.settings_page > docs/settings.md`.
"""


def _row(setting: Setting) -> str:
    default = setting.default.description if isinstance(setting.default, Computed) else f"`{setting.default}`"
    return f"| `{setting.key}` | {default} | {setting.doc} |"


def docs_page() -> str:
    rows, sql_rows, cluster_rows = ("\n".join(map(_row, table)) for table in (TABLE, SQL_TABLE, CLUSTER_TABLE))
    refused = (f"- `{key}={values[0]}`" for key, values in NOT_BUILT.items())
    return _PAGE.format(rows=rows, sql_rows=sql_rows, cluster_rows=cluster_rows, refused="\n".join(refused))


if __name__ == "__main__":
    print(docs_page(), end="")
