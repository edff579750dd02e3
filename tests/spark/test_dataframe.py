import sys
from operator import attrgetter

import pytest
from pyspark.sql import SparkSession

from bioner import Tagger
from bioner.errors import BionerError
from bioner.spark import tag_dataframe
from tests.support.commands import ACTIVATED, SAMPLE, blocks, command
from tests.support.records import save
from tests.support.stores import mentions, run, texts


@pytest.fixture(scope="module")
def spark():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYSPARK_PYTHON", sys.executable)
        builder = SparkSession.builder.master("local[1]").config("spark.ui.enabled", "false")
        with builder.config("spark.driver.host", "127.0.0.1").getOrCreate() as session:
            yield session


def test_a_column_is_added_and_the_others_pass_through(spark):
    rows = [(1, "😀 Aspirin can provoke asthma.", [1.5]), (2, None, None), (3, "", []), (4, "In mice.", [2.0])]
    tagged = tag_dataframe(
        spark.createDataFrame(rows, "id int, abstract string, other array<double>"), text_col="abstract"
    ).collect()
    assert [tuple(row)[:3] for row in tagged] == rows
    fields, tagger = attrgetter("start_char", "end_char", "mention", "entity_type"), Tagger.load()
    expected = [text if text is None else list(map(fields, tagger.tag([text])[0])) for _, text, _ in rows]
    assert [row.mentions and list(map(fields, row.mentions)) for row in tagged] == expected
    assert tagged[0].mentions[0].mention == "Aspirin"


def test_a_lexicon_and_corrections_reach_the_executors(spark, tmp_path):
    options = {
        "link": {"disease": save(tmp_path / "diseases.tsv", "asthma\tD:1\n")},
        "corrections": save(tmp_path / "corrections.csv", "text,type,id\nzorp,chemical,MESH:C000001\n"),
    }
    text = "The zorp can provoke asthma."
    (row,) = tag_dataframe(spark.createDataFrame([(text,)], "text string"), **options).collect()
    assert [(one.mention, one.concept_ids) for one in row.mentions] == [("zorp", ["MESH:C000001"]), ("asthma", ["D:1"])]


OVER_CONNECT = """
from pyspark.sql import SparkSession
from bioner.spark import tag_dataframe

builder = SparkSession.builder.remote("local[1]").config("spark.ui.enabled", "false")
spark = builder.config("spark.connect.grpc.binding.address", "127.0.0.1").getOrCreate()
(row,) = tag_dataframe(spark.createDataFrame([("Aspirin works.",)], "text string")).collect()
print(type(spark).__module__, row.mentions[0].mention, *row.mentions[0].concept_ids)
spark.stop()
"""


def test_over_spark_connect():
    done = command("python", "-c", OVER_CONNECT, env=ACTIVATED | {"PYSPARK_PYTHON": sys.executable})
    assert done.stdout.split()[-3:] == ["pyspark.sql.connect.session", "Aspirin", "MESH:D001241"], done.stderr


def test_a_wrong_column_is_named(spark):
    with pytest.raises(BionerError, match="no string column 'text'; its columns are id"):
        tag_dataframe(spark.range(1))


def test_the_manuals_examples(spark, bioner, tmp_path, capsys):
    bioner("run", SAMPLE, "--store", tmp_path / "medline")
    exec(blocks("docs/store.md", "python")[0].replace('"medline', f'"{tmp_path}/medline'), {"spark": spark})
    assert "|1987|chemical|1|" in capsys.readouterr().out.replace(" ", "")
    names = {"df": spark.createDataFrame([("Aspirin",)], "abstract string")}
    exec(blocks("docs/clusters.md", "python")[0], names)
    assert names["tagged"].columns == ["abstract", "mentions"]


def test_spark_reads_a_store_with_no_code_of_ours(spark, tmp_path):
    for name in ("first", "second"):
        run(tmp_path / "store", SAMPLE, name=name)
    documents, annotations = (
        spark.read.parquet(str(tmp_path / "store" / table)) for table in ("documents", "annotations")
    )
    assert sorted(map(tuple, documents.select("doc_id", "text").collect())) == texts(tmp_path / "store")
    chosen = annotations.where("annotator = 'second'").select("doc_id", "start_char", "end_char", "mention")
    assert sorted(map(tuple, chosen.collect())) == mentions(tmp_path / "store", "second")
    assert spark.read.parquet(str(tmp_path / "store/quarantine")).count() == 0
