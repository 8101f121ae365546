"""PySpark looks for modules named `pyspark_*`, so `format("recordscope")` needs no registering."""

from recordscope.spark import RecordscopeDataSource as DefaultSource

__all__ = ["DefaultSource"]
