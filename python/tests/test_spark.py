"""Real Spark, with two executor processes on the loopback interface."""

import os
import shutil
import sys

import pytest
from helpers import examples, filled, names

import maybeset

pyspark = pytest.importorskip("pyspark")
pytestmark = pytest.mark.skipif(not (shutil.which("java") or os.environ.get("JAVA_HOME")), reason="Spark needs Java")

from pyspark.sql import SparkSession, functions  # noqa: E402

import maybeset.spark  # noqa: E402


@pytest.fixture(scope="module")
def spark(tmp_path_factory):
    # The workers write under Spark's home, so they get one of their own.
    home, installed = tmp_path_factory.mktemp("spark"), os.environ.get("SPARK_HOME", pyspark.__path__[0])
    for name in os.listdir(installed):
        if name != "work":
            (home / name).symlink_to(os.path.join(installed, name))
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SPARK_HOME", str(home))
        patch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
        patch.setenv("PYSPARK_PYTHON", sys.executable)
        settings = {
            "spark.driver.host": "127.0.0.1",
            "spark.ui.enabled": "false",
            "spark.ui.showConsoleProgress": "false",
            "spark.scheduler.minRegisteredResourcesRatio": "1.0",
            "spark.scheduler.maxRegisteredResourcesWaitingTime": "300s",
            "spark.cores.max": "2",
            "spark.sql.shuffle.partitions": "2",
            "spark.sql.warehouse.dir": str(home / "warehouse"),
        }
        session = SparkSession.builder.master("local-cluster[2,1,1024]").config(map=settings).getOrCreate()
        yield session
        session.stop()


@pytest.fixture(scope="module")
def words(spark):
    """k0 to k999, and then ten nulls."""
    return spark.range(0, 1010, 1, 2).selectExpr("id", "if(id < 1000, concat('k', id), null) as word")


def test_there_are_two_executor_processes(spark):
    # A barrier stage runs all its tasks at once, and each executor has one core.
    daemons = spark.sparkContext.parallelize(range(2), 2).barrier().mapPartitions(lambda _: [os.getppid()])
    assert len(set(daemons.collect())) == 2


def test_the_filter_equals_one_built_on_one_machine(spark, monkeypatch):
    ids, received = spark.range(10**18, 10**18 + 100_000, 1, 10), []
    collect = type(ids).collect
    monkeypatch.setattr(type(ids), "collect", lambda df: received.append(collect(df)) or received[-1])
    built = maybeset.spark.build(ids, "id")
    assert built.to_bytes() == filled(maybeset.BloomFilter(100_000), range(10**18, 10**18 + 100_000)).to_bytes()
    assert [len(rows) for rows in received] == [1]


def test_nulls_and_settings(words):
    built = maybeset.spark.build(words, functions.upper("word"), rate=1e-4, keys="loose", seed="random")
    assert built == filled(maybeset.BloomFilter(1000, 1e-4, keys="loose", seed=built.seed), names(1000))


@pytest.mark.parametrize("kind", [maybeset.CuckooFilter, maybeset.GrowingCuckooFilter])
def test_other_kinds(words, kind):
    built = maybeset.spark.build(words, "word", 1000, kind=kind)
    assert type(built) is kind and len(built) == 1000
    built.remove_many(names(1000))


def test_no_rows(words):
    assert maybeset.spark.build(words.limit(0), "word") == maybeset.BloomFilter(0, keys="text")


def test_errors_arrive_as_themselves(words):
    with pytest.raises(maybeset.FilterFullError):
        maybeset.spark.build(words, "word", capacity=600)
    with pytest.raises(TypeError, match="boolean"):
        maybeset.spark.build(words, words.id > 1)
    with pytest.raises(TypeError, match="int keys"):
        maybeset.spark.keep(words, "word", maybeset.BloomFilter(1, keys="int"))


def test_keep_and_drop(words):
    filter = filled(maybeset.BloomFilter(500, 1e-9), names(500))
    assert sorted(row.id for row in maybeset.spark.keep(words, "word", filter).collect()) == list(range(500))
    assert sorted(row.id for row in maybeset.spark.drop(words, "word", filter).collect()) == list(range(500, 1010))


def test_large_ids_beside_nulls_stay_exact(spark):
    ids = spark.range(0, 4, 1, 1).selectExpr("if(id = 0, null, id + 1000000000000000000) as id")
    kept = maybeset.spark.keep(ids, "id", filled(maybeset.BloomFilter(1, 1e-9), [10**18 + 1]))
    assert [row.id for row in kept.collect()] == [10**18 + 1]


@pytest.mark.parametrize("format", ["spark", "spark-v1"])
@pytest.mark.parametrize(("keys", "type", "ask"), [(range(-300, 300), "int", "Long"), (names(600), "text", "String")])
def test_spark_reads_a_filter_that_we_write(spark, format, keys, type, ask):
    ours = filled(maybeset.ForeignFilter(format, 300, 0.1, keys=type), keys[:300])
    jvm = spark.sparkContext._jvm
    theirs = jvm.org.apache.spark.util.sketch.BloomFilter.readFrom(jvm.java.io.ByteArrayInputStream(ours.to_bytes()))
    answers = [getattr(theirs, f"mightContain{ask}")(key) for key in keys]
    assert answers == ours.contains_many(keys).tolist()
    assert all(answers[:300]) and 0 < sum(answers[300:]) < 60


def test_a_spark_format_filter_equals_the_one_that_spark_builds(spark, words):
    out = spark.sparkContext._jvm.java.io.ByteArrayOutputStream()
    words._jdf.stat().bloomFilter("id", 1010, 0.01).writeTo(out)
    built = maybeset.spark.build(words, "id", kind=maybeset.ForeignFilter, format="spark")
    assert built.to_bytes() == bytes(out.toByteArray())


def test_the_manual(spark):
    examples(spark=True, globals={"spark": spark})
