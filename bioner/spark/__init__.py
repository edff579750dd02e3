"""The only part of bioner that imports pyspark."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from bioner.spark.dataframe import tag_dataframe

__all__ = ["tag_dataframe"]


def __getattr__(name: str) -> object:
    # A run with nothing to do never imports pyspark.
    if name == "tag_dataframe":
        from bioner.spark.dataframe import tag_dataframe

        return tag_dataframe
    raise AttributeError(f"module 'bioner.spark' has no attribute {name!r}")
