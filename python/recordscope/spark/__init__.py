"""A data source for PySpark 4.

    spark.read.format("recordscope").option("isolation", "read_committed").load("s3://logs/a-0")

Spark finds it by itself. Under Spark Connect, register it first:

    spark.dataSource.register(RecordscopeDataSource)
"""

from ._source import RecordscopeDataSource

__all__ = ["RecordscopeDataSource"]
