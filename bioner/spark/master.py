"""Greet a standalone master before Spark does, as Spark would try for a minute and then hide the cause."""

from contextlib import suppress
from typing import Any
from urllib.parse import urlsplit


def cannot_read_messages(jvm: Any, masters: str) -> bool:
    """Whether each master in `spark://HOST:PORT,HOST:PORT` answers that it has other classes than this Spark.

    The calls are Spark's private ones. If they fail in any other way, starting the context finds out what is wrong.
    """
    with suppress(Exception):
        spark = jvm.org.apache.spark
        settings = spark.SparkConf().set("spark.rpc.lookupTimeout", "5s")
        settings.set("spark.rpc.io.connectionCreationTimeout", "5s")
        # Scala keeps the default of an argument in a method of this name.
        defaults = (getattr(spark.SecurityManager, f"$lessinit$greater$default${number}")() for number in (2, 3))
        security = spark.SecurityManager(settings, *defaults)
        # The last argument makes it a client, which listens on no port.
        client = spark.rpc.RpcEnv.create("bioner", "localhost", 0, settings, security, True)
        try:
            addresses = (urlsplit(f"//{own}") for own in masters.removeprefix("spark://").split(","))
            return all(_refuses_greeting(client, spark.rpc.RpcAddress(own.hostname, own.port)) for own in addresses)
        finally:
            client.shutdown()
    return False


def _refuses_greeting(client: Any, address: Any) -> bool:
    from py4j.protocol import Py4JJavaError

    try:
        client.setupEndpointRef(address, "Master")
    except Py4JJavaError as error:
        return "java.io.InvalidClassException" in str(error)
    return False
