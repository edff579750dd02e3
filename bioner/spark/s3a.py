"""Which server an s3a:// address means to the user's Spark."""

from collections.abc import Iterable
from functools import partial
from typing import Any

from bioner.errors import UsageError
from bioner.interrupts import interrupt_put_off
from bioner.spark.calls import call_jvm
from bioner.spark.context import context_of, start_jvm


def s3a_endpoint(addresses: Iterable[str], session: Any, cores: int | None) -> str | None:
    """None if there is no such address, or if Spark's settings leave it to AWS."""
    buckets = sorted({address.split("/")[2] for address in addresses if address.lower().startswith("s3a://")})
    if not buckets:
        return None
    if context := context_of(session):
        return call_jvm(lambda: _shared_endpoint(context._jsc.hadoopConfiguration(), buckets))
    with interrupt_put_off():
        return call_jvm(partial(_endpoint_before_start, buckets, cores))


def _endpoint_before_start(buckets: list[str], cores: int | None) -> str | None:
    """The JVM knows spark-submit's options, spark-defaults.conf and core-site.xml before any context exists."""
    spark = start_jvm(cores).org.apache.spark
    return _shared_endpoint(spark.deploy.SparkHadoopUtil.get().newConfiguration(spark.SparkConf()), buckets)


def _shared_endpoint(settings: Any, buckets: list[str]) -> str | None:
    first, *others = buckets
    endpoint = _endpoint_in(settings, first)
    if other := next((bucket for bucket in others if _endpoint_in(settings, bucket) != endpoint), None):
        raise UsageError(f"s3a://{first} and s3a://{other} are on different servers; read each by a command of its own")
    return endpoint


def _endpoint_in(settings: Any, bucket: str) -> str | None:
    def setting(name: str) -> str:
        return settings.get(f"fs.s3a.bucket.{bucket}.{name}") or settings.get(f"fs.s3a.{name}") or ""

    endpoint = setting("endpoint").strip()
    if endpoint in ("", "s3.amazonaws.com"):
        return None
    scheme = "http" if setting("connection.ssl.enabled").lower() == "false" else "https"
    return endpoint if "://" in endpoint else f"{scheme}://{endpoint}"
