"""Which server an s3a:// address means to the user's Spark."""

from collections.abc import Iterable
from functools import partial
from typing import Any

from bioner.spark.calls import call_jvm, interrupt_put_off
from bioner.spark.context import context_of, start_jvm


def s3a_endpoint(addresses: Iterable[str], session: Any, cores: int | None) -> str | None:
    """That of the first such address. None if there is none, or if Spark's settings leave it to AWS."""
    buckets = [address.split("/")[2] for address in addresses if address.lower().startswith("s3a://")]
    if not buckets:
        return None
    if context := context_of(session):
        return call_jvm(lambda: _endpoint_in(context._jsc.hadoopConfiguration(), buckets[0]))
    with interrupt_put_off():
        return call_jvm(partial(_endpoint_before_start, buckets[0], cores))


def _endpoint_before_start(bucket: str, cores: int | None) -> str | None:
    """The JVM knows spark-submit's options, spark-defaults.conf and core-site.xml before any context exists."""
    spark = start_jvm(cores).org.apache.spark
    return _endpoint_in(spark.deploy.SparkHadoopUtil.get().newConfiguration(spark.SparkConf()), bucket)


def _endpoint_in(settings: Any, bucket: str) -> str | None:
    def setting(name: str) -> str:
        return settings.get(f"fs.s3a.bucket.{bucket}.{name}") or settings.get(f"fs.s3a.{name}") or ""

    endpoint = setting("endpoint").strip()
    if endpoint in ("", "s3.amazonaws.com"):
        return None
    scheme = "http" if setting("connection.ssl.enabled").lower() == "false" else "https"
    return endpoint if "://" in endpoint else f"{scheme}://{endpoint}"
