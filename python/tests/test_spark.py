"""Real Spark, with two executor processes on the loopback interface, in classic mode and over Spark Connect."""

import contextlib
import importlib.util
import os
import shutil
import socket
import sys
import uuid

import numpy as np
import pytest
import values
from helpers import examples, filled, names

import maybeset

if not (importlib.util.find_spec("pyspark") and (shutil.which("java") or os.environ.get("JAVA_HOME"))):
    pytest.skip("Spark needs pyspark and Java", allow_module_level=True)

import pyarrow as pa
import pyspark
from pyspark.sql import SparkSession, functions

from maybeset.spark import build, drop, keep

SPARK_4 = not pyspark.__version__.startswith("3.")
pytestmark = pytest.mark.filterwarnings("ignore:::pyspark")

BIG = 10**18


def needs_spark_4(test):
    """Collations came with Spark 4. This is not a skip, since a skip fails in CI."""
    test.__test__ = SPARK_4
    return test


@pytest.fixture(scope="module")
def classic(tmp_path_factory):
    # The workers write under Spark's home, so they get one of their own.
    home, installed = tmp_path_factory.mktemp("spark"), os.environ.get("SPARK_HOME", pyspark.__path__[0])
    for name in os.listdir(installed):
        if name != "work":
            (home / name).symlink_to(os.path.join(installed, name))
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SPARK_HOME", str(home))
        patch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
        patch.setenv("PYSPARK_PYTHON", sys.executable)
        # The optimising compiler would not repay its time in so short a run.
        patch.setenv("JAVA_TOOL_OPTIONS", "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC")
        patch.chdir(home)
        settings = {
            "spark.driver.host": "127.0.0.1",
            "spark.driver.memory": "800m",
            "spark.executor.memory": "600m",
            "spark.ui.enabled": "false",
            "spark.ui.showConsoleProgress": "false",
            "spark.scheduler.minRegisteredResourcesRatio": "1.0",
            "spark.scheduler.maxRegisteredResourcesWaitingTime": "300s",
            "spark.locality.wait": "0",
            "spark.cores.max": "2",
            "spark.sql.shuffle.partitions": "4",
            "spark.sql.warehouse.dir": str(home / "warehouse"),
        }
        if SPARK_4:
            settings["spark.plugins"] = "org.apache.spark.sql.connect.SparkConnectPlugin"
            settings["spark.connect.grpc.binding.address"] = "127.0.0.1"
            with socket.create_server(("127.0.0.1", 0)) as unused:
                settings["spark.connect.grpc.binding.port"] = unused.getsockname()[1]
        session = SparkSession.builder.master("local-cluster[2,1,1024]").config(map=settings).getOrCreate()
        yield session
        session.stop()


# pyspark 3.5 comes without the Spark Connect server.
@pytest.fixture(scope="module", params=["classic", "connect"] if SPARK_4 else ["classic"])
def either(request, classic):
    if request.param == "classic":
        yield classic
        return
    from pyspark.sql.connect.session import SparkSession as ConnectSession

    port = classic.conf.get("spark.connect.grpc.binding.port")
    session = ConnectSession(f"sc://127.0.0.1:{port}")
    yield session
    session.client.close()


@pytest.fixture
def spark(either, classic, monkeypatch):
    """Each kind of session in turn. Tests of what cannot differ between the two take `classic`, to save time."""
    if either is not classic:
        # This is how pyspark's functions know which kind of column to make.
        monkeypatch.setenv("SPARK_CONNECT_MODE_ENABLED", "1")
    return either


@contextlib.contextmanager
def configured(spark, name, value):
    before = spark.conf.get(name)
    spark.conf.set(name, value)
    try:
        yield
    finally:
        spark.conf.set(name, before)


def words(spark):
    """k0 to k999, and then ten nulls."""
    return spark.range(0, 1010, 1, 2).selectExpr("id", "if(id < 1000, concat('k', id), null) as word")


def numbered(spark, *values):
    """Rows of an `id` from 0 up and a `key`, from SQL expressions."""
    rows = ", ".join(f"({number}, {value})" for number, value in enumerate(values))
    return spark.sql(f"select * from values {rows} as rows(id, key)").coalesce(1)


def ids(df):
    return sorted(row.id for row in df.collect())


def exact(members, **settings):
    """A filter that has no false positives among the tests' keys."""
    return filled(maybeset.BloomFilter(len(members), 1e-12, **settings), members)


def test_there_are_two_executor_processes(classic):
    # A barrier stage runs all its tasks at once, and each executor has one core.
    daemons = classic.sparkContext.parallelize(range(2), 2).barrier().mapPartitions(lambda _: [os.getppid()])
    assert len(set(daemons.collect())) == 2


# The plan


def test_every_key_arrives_when_adaptive_execution_changes_the_partitions(spark):
    users = spark.range(0, 20_000, 1, 4).selectExpr("id", "id % 7 as country")
    # Its size is unknown until it has been cached, so the join is planned one way and can run another.
    small = spark.createDataFrame([(100,), (101,)], "country long").cache()
    built = build(users.join(small, "country", "left_anti"), "id", capacity=20_000)
    small.unpersist()
    assert built == filled(maybeset.BloomFilter(20_000), range(20_000))


def test_no_partitions_and_no_keys(spark):
    assert build(words(spark).limit(0), "word") == maybeset.BloomFilter(0, keys="text")
    assert build(words(spark).where("id >= 1000"), "word", 5) == maybeset.BloomFilter(5, keys="text")


def test_more_partitions_than_lanes_without_adaptive_execution(classic):
    with configured(classic, "spark.sql.adaptive.enabled", "false"):
        built = build(classic.range(BIG, BIG + 100_000, 1, 20), "id")
    assert built == filled(maybeset.BloomFilter(100_000), range(BIG, BIG + 100_000))


def test_the_driver_receives_one_filter(classic, monkeypatch):
    rows, received = classic.range(0, 400_000, 1, 4), []
    collect = type(rows).collect
    monkeypatch.setattr(type(rows), "collect", lambda df: received.extend(found := collect(df)) or found)
    built = build(rows, "id", capacity=400_000)
    assert built == filled(maybeset.BloomFilter(400_000), range(400_000))
    assert 1 < sum(len(row[0] or b"") for row in received) / built.nbytes < 1.01


@pytest.mark.parametrize("capacity", [None, 30_000])
def test_a_random_input_is_computed_once_and_a_failed_attempt_leaves_nothing(spark, tmp_path, capacity):
    def draw(batches):
        task = pyspark.TaskContext.get()
        keys = np.random.default_rng().integers(2**62, size=np.random.default_rng().integers(5000, 15_000))
        for _ in batches:
            yield pa.record_batch([keys], names=["id"])
        if task.partitionId() == task.attemptNumber() == 0:
            raise OSError("the first attempt fails")
        np.save(tmp_path / uuid.uuid4().hex, keys)

    drawn = spark.range(0, 2, 1, 2).mapInArrow(draw, "id long")
    built = build(drawn, "id", capacity, kind=maybeset.CountingBloomFilter)
    first, second = map(np.load, tmp_path.iterdir())
    keys = np.concatenate([first, second])
    assert built == filled(maybeset.CountingBloomFilter(capacity or len(keys)), keys)


def test_sample_limit_and_rand(spark):
    rows = spark.range(0, 20_000, 1, 2).sample(0.5).limit(5000).where("java_method('java.lang.Math', 'random') < '0.5'")
    built = build(rows.where("rand() < 0.5"), "id", rate=1e-8, kind=maybeset.CuckooFilter)
    assert built.capacity == len(built) > 1000


def test_counts_that_disagree_after_a_recomputation_are_an_error():
    from maybeset.spark._build import _Recipe
    from maybeset.spark._limits import Limit
    from maybeset.spark._parcels import Notice

    recipe = _Recipe(maybeset.BloomFilter, capacity=0, counts_rows=True, limit=Limit(2**20, "a test"))
    with pytest.raises(maybeset.Error, match="another number of rows"):
        list(recipe.finish(iter([Notice(0, 1000), Notice(1, 1001)])))


# The kinds

REPEATED = np.arange(30_000) ** 2 % 10_007 % np.where(np.arange(30_000) % 3, 10_007, 20)
"""Some keys come a few times, and twenty come hundreds of times."""


def repeated(spark, partitions):
    return spark.range(0, 30_000, 1, partitions).selectExpr("id * id % 10007 % if(id % 3 > 0, 10007, 20) as key")


@pytest.mark.parametrize("kind", [maybeset.ClassicBloomFilter, maybeset.CountingBloomFilter])
def test_bloom_kinds_have_the_bytes_of_one_built_on_one_machine(classic, kind):
    assert build(repeated(classic, 3), "key", 6000, kind=kind).to_bytes() == filled(kind(6000), REPEATED).to_bytes()


@pytest.mark.parametrize(
    ("kind", "capacity"),
    [(maybeset.CuckooFilter, 30_000), (maybeset.GrowingCuckooFilter, 10)],
    ids=["fixed", "growing"],
)
def test_cuckoo_kinds_have_the_answers_of_one_built_on_one_machine(classic, kind, capacity):
    built, local = build(repeated(classic, 5), "key", capacity, kind=kind), filled(kind(capacity=30_000), REPEATED)
    asked = np.arange(1_000_000)
    assert type(built) is kind and len(built) == 30_000
    assert np.array_equal(built.contains_many(asked), local.contains_many(asked))
    built.remove_many(REPEATED)
    assert not built


def test_a_scalable_filter_has_room_for_every_row(classic):
    kind = maybeset.ScalableBloomFilter
    built, local = build(repeated(classic, 5), "key", 10, kind=kind), filled(kind(30_000), REPEATED)
    asked = np.arange(1_000_000)
    assert type(built) is kind and np.array_equal(built.contains_many(asked), local.contains_many(asked))


@pytest.mark.parametrize("kind", [maybeset.FrozenFilter, maybeset.ExpiringFilter])
def test_kinds_that_have_no_shards_are_refused(classic, kind):
    with pytest.raises(TypeError, match="on the driver"):
        build(classic.range(1), "id", kind=kind)


def test_a_memory_limit_meets_the_keys_in_one_order(classic):
    one, other = (build(repeated(classic, n), "key", kind=maybeset.CuckooFilter, memory_limit=10**6) for n in (1, 3))
    assert one.to_bytes() == other.to_bytes() and len(one) == 30_000


@pytest.mark.parametrize("partitions", [1, 4])
def test_a_cuckoo_filter_is_full_whether_or_not_any_shard_is(classic, partitions):
    with pytest.raises(maybeset.FilterFullError):
        build(repeated(classic, partitions), "key", 29_999, kind=maybeset.CuckooFilter)


def test_errors_arrive_as_themselves(spark):
    with pytest.raises(maybeset.FilterFullError, match=r"^(?!row)"):
        build(words(spark), "word", capacity=600)
    with pytest.raises(TypeError, match="boolean"):
        build(words(spark), functions.col("id") > 1)
    with pytest.raises(TypeError, match="one column of keys, not 2"):
        build(words(spark), "*")
    with pytest.raises(TypeError, match="int keys"):
        keep(words(spark), "word", maybeset.BloomFilter(1, keys="int"))


def test_nulls_and_settings(spark):
    built = build(words(spark), functions.upper("word"), rate=1e-4, keys="loose", seed="random")
    assert built == filled(maybeset.BloomFilter(1000, 1e-4, keys="loose", seed=built.seed), names(1000))


# Selecting rows


def test_keep_and_drop_use_the_filter_as_it_was(spark):
    filter = exact(names(500))
    kept, rest = keep(words(spark), "word", filter), drop(words(spark), "word", filter)
    filter.clear()
    assert (ids(kept), ids(rest)) == (list(range(500)), list(range(500, 1010)))


def test_drop_refuses_the_default_rate(spark):
    rows = spark.range(0, 10, 1, 1)
    for filter in (maybeset.BloomFilter(10), build(rows, "id"), build(rows.limit(0), "id")):
        with pytest.raises(ValueError, match=r"drop .* default"):
            drop(rows, "id", filter)


def test_large_ids_beside_nulls_stay_exact(spark):
    rows = numbered(spark, "null", BIG, BIG + 1, -(2**63), 2**63 - 1, 0)
    built = build(rows.where("id != 1"), "key", rate=1e-12)
    assert built == exact([BIG + 1, -(2**63), 2**63 - 1, 0])
    assert (ids(keep(rows, "key", built)), ids(drop(rows, "key", built))) == ([2, 3, 4, 5], [0, 1])


def test_other_columns_pass_through(spark):
    others = ["map(1, array(null, 2))", "timestamp'0001-01-02 03:04:05.678901'", "interval 3 months", "1.10BD", "null"]
    rows = numbered(spark, 1, 2).selectExpr("*", *others, f"if(id = 0, {BIG + 1}, null)", "7 as twin", "8 as twin")
    rows = rows.select("*", functions.lit(1).alias("noted", metadata={"unit": "m"}))
    kept, as_text = keep(rows, "key", exact([1])), "cast(struct(*) as string)"
    assert kept.schema == rows.schema
    assert kept.selectExpr(as_text).collect() == rows.where("key = 1").selectExpr(as_text).collect()


# Spark's equality


def test_names_with_dots(spark):
    rows = numbered(spark, 1, 2).selectExpr("id", "key as `user.id`", "struct(key + 1 as id) as s", "0 as `s.id`")
    assert build(rows, "user.id", rate=1e-12) == exact([1, 2])
    for column, found in [("user.id", [1]), ("`user.id`", [1]), ("s.id", [0])]:
        assert ids(keep(rows, column, exact([2]))) == found


def test_strings_are_their_bytes_even_if_not_utf8(spark):
    rows = numbered(spark, "string(x'61ff')", "string(x'61fe')", "'a\ufffd'", "string(x'6100')", "''", "null")
    built = build(rows.where("id in (0, 3, 4)"), "key", rate=1e-12)
    assert built == exact([b"a\xff", b"a\0", b""])
    assert ids(keep(rows, "key", built).select("id")) == [0, 3, 4]


def test_floats(spark):
    rows = numbered(spark, "double('-0.0')", "double('nan')", "null", "7D", "8D")
    built = build(rows.where("id < 4"), "key", 2, rate=1e-12)
    assert built == exact([0, 7])
    assert (ids(keep(rows, "key", built)), ids(drop(rows, "key", built))) == ([0, 1, 3], [1, 2, 4])


def test_a_float_that_may_have_been_rounded_is_refused(classic):
    rows = numbered(classic, "float(16777217)", "null")
    with pytest.raises(ValueError, match="too large"):
        build(rows, "key")
    with pytest.raises(pyspark.errors.PythonException, match="too large"):
        keep(rows, "key", exact([16777217])).collect()


def test_a_row_that_a_join_removes_is_never_asked_about(spark):
    rows = numbered(spark, "1D", "1.5D", "2D").repartition(2).cache()
    joined = rows.join(spark.range(3).where("id != 1").cache(), "id")
    assert ids(keep(joined, "key", exact([1, 2]))) == [0, 2]


def test_char_padding(spark):
    table = f"codes_{uuid.uuid4().hex}"
    spark.sql(f"create table {table} (id int, key char(5), free varchar(5)) using parquet")
    spark.sql(f"insert into {table} values (0, 'ab', 'ab')")
    rows = spark.table(table)
    assert ids(rows.where("key = 'ab'")) == [0]
    for call in (lambda: build(rows, "key"), lambda: keep(rows, "key", exact(["ab"]))):
        with pytest.raises(TypeError, match="rtrim"):
            call()
    rows = keep(rows, functions.rtrim("key"), exact(["ab"]))
    rows = keep(rows, functions.col("key").cast("string"), exact(["ab   "]))
    rows = keep(rows, "key", exact(["ab"], keys="loose"))
    assert ids(keep(rows, "free", exact(["ab"]))) == [0]


@needs_spark_4
@pytest.mark.parametrize(
    ("collation", "keys"),
    [("UTF8_LCASE", "text"), ("UTF8_BINARY_RTRIM", "text"), ("UNICODE", "loose"), ("UNICODE_CI", "loose")],
)
def test_a_collation_that_the_key_type_does_not_honour_is_refused(spark, collation, keys):
    # One of these equals 'ab' in the collation, but is another key.
    rows = numbered(spark, "'AB'", "'ab '", r"'a\u0001b'").select(
        "id", functions.collate("key", collation).alias("key")
    )
    filter = exact(["ab"], keys=keys)
    assert not filter.contains_many([row.key for row in rows.where("key = 'ab'").collect()]).all()
    for call in (keep, drop):
        with pytest.raises(TypeError, match=collation):
            call(rows, "key", filter)
    with pytest.raises(TypeError, match=collation):
        build(rows, "key", keys=keys)


@needs_spark_4
def test_collations_that_are_honoured(spark):
    rows = numbered(spark, "'AB '", "'ab'", "'cd'").select(
        "id", functions.collate("key", "UTF8_LCASE_RTRIM").alias("key")
    )
    built = build(rows.where("id = 1"), "key", rate=1e-12, keys="loose")
    hex_upper = filled(maybeset.ForeignFilter("dcso", 10, 1e-9, keys="hex-upper"), ["ab"])
    assert ids(keep(keep(keep(rows, "key", built), "key", exact(["ab"], keys="hex")), "key", hex_upper)) == [0, 1]
    assert ids(keep(rows, functions.collate("key", "UTF8_BINARY"), exact(["ab"]))) == [1]


@needs_spark_4
def test_loose_keys_honour_utf8_lcase_for_every_character(classic):
    letters = classic.range(0, 0x110000, 1, 2).where("id not between 55296 and 57343")
    letters = letters.selectExpr("decode(unhex(lpad(hex(id), 8, '0')), 'UTF-32') collate UTF8_LCASE as key")
    # The next line finds the one letter that equals two: a capital I with a dot.
    letters = letters.union(letters.selectExpr("lower(key)").where("length(lower(key)) > 1"))
    groups = letters.groupBy("key").agg(functions.collect_list("key").alias("equal")).where("size(equal) > 1").collect()
    assert len(groups) > 1400
    for group in groups:
        for context in ("{}", "a{}", "\u0391{}\u0345\u0301b"):
            first, *others = map(context.format, group.equal)
            assert exact([first], keys="loose").contains_many(others).all(), group


@needs_spark_4
def test_invalid_utf8_is_refused_where_the_collation_blurs_it(classic):
    rows = numbered(classic, "string(x'ff')").select("id", functions.collate("key", "UTF8_LCASE").alias("key"))
    assert ids(rows.where("key = string(x'fe')")) == [0]
    with pytest.raises(Exception, match="INVALID_UTF8_STRING"):
        keep(rows, "key", exact([b"\xfe"], keys="loose")).collect()


# Size


def test_a_filter_of_many_pieces_goes_there_and_back(spark):
    rows = spark.range(0, 1000, 1, 2)
    built = build(rows.where("id < 500"), "id", capacity=8_000_000)
    assert built == filled(maybeset.BloomFilter(8_000_000), range(500))
    assert ids(keep(rows, "id", built)) == list(range(500))


def test_shards_of_many_pieces_meet_in_one_task(classic):
    built = build(classic.range(0, 2_400_000, 1, 3), "id", capacity=4_000_000)
    assert built == filled(maybeset.BloomFilter(4_000_000), np.arange(2_400_000))


def test_a_filter_too_large_for_the_heap_is_refused(spark):
    with pytest.raises(maybeset.LimitError, match=r"heap \(spark\.driver\.memory\)"):
        build(spark.range(1), "id", capacity=500_000_000)


def test_a_filter_is_refused_when_the_count_makes_it_too_large(classic, monkeypatch):
    monkeypatch.setattr("maybeset.spark._limits._RESULT_COPIES", (10_000, 1))
    with pytest.raises(maybeset.LimitError, match="heap"):
        build(classic.range(0, 100_000, 1, 1), "id")


@pytest.mark.parametrize("call", [keep, drop])
def test_a_filter_too_large_to_broadcast_is_refused(classic, call):
    with pytest.raises(maybeset.LimitError, match=r"heap \(spark\.executor\.memory\)"):
        call(classic.range(1), "id", maybeset.BloomFilter(500_000_000, 0.01))


@pytest.mark.parametrize(
    ("result_size", "memory", "mebibytes"),
    [("100m", "8g", 99), ("104857600", "8g", 99), ("0", "2048", 240), ("1T", "4GB", 496)],
)
def test_the_limit_follows_the_settings(result_size, memory, mebibytes):
    from maybeset.spark._limits import build_limit

    class Session:
        def __init__(self):
            self.conf = {"spark.master": "local[*]", "spark.driver.maxResultSize": result_size}
            self.conf["spark.driver.memory"] = memory

    assert build_limit(Session()).nbytes == mebibytes * 2**20


# Spark's own filters


@pytest.mark.parametrize("format", ["spark", "spark-v1"] if SPARK_4 else ["spark-v1"])
@pytest.mark.parametrize(("keys", "type", "ask"), [(range(-300, 300), "int", "Long"), (names(600), "text", "String")])
def test_spark_reads_a_filter_that_we_write(classic, format, keys, type, ask):
    ours = filled(maybeset.ForeignFilter(format, 300, 0.1, keys=type), keys[:300])
    jvm = classic.sparkContext._jvm
    theirs = jvm.org.apache.spark.util.sketch.BloomFilter.readFrom(jvm.java.io.ByteArrayInputStream(ours.to_bytes()))
    answers = [getattr(theirs, f"mightContain{ask}")(key) for key in keys]
    assert answers == ours.contains_many(keys).tolist()
    assert all(answers[:300]) and 0 < sum(answers[300:]) < 60


def test_a_spark_format_filter_equals_the_one_that_spark_builds(classic):
    out = classic.sparkContext._jvm.java.io.ByteArrayOutputStream()
    words(classic)._jdf.stat().bloomFilter("id", 1010, 0.01).writeTo(out)
    built = build(words(classic), "id", kind=maybeset.ForeignFilter, format="spark" if SPARK_4 else "spark-v1")
    assert built.to_bytes() == bytes(out.toByteArray())


def test_the_manual(spark):
    examples("docs/spark.md", spark=spark)


def typed_rows(spark):
    """The sample keys in Spark's types, numbered, and then a row of strangers."""
    strangers = ["eve", "1", "1" * 32, "10.0.0.1", "2024-10-27T02:30:00Z", "2024-01-01", "15", "true"]
    fields = ["text", "int", "uuid", "ip", "time", "date", "decimal", "bool"]
    rows = [*zip(*(values.TEXTS[name] for name in fields), strict=True), strangers]
    literals = (", ".join(f"'{cell}'" if cell else "null" for cell in row) for row in rows)
    table = ", ".join(f"({number}, {row})" for number, row in enumerate(literals))
    return spark.sql(f"""
        select id, text, bigint(int) int, uuid, ip, timestamp(time) time, date(date) date,
            cast(decimal as decimal(38, 18)) decimal, boolean(bool) bool
        from values {table} as keys(id, {", ".join(fields)})
    """)


@pytest.mark.parametrize("name", ["uuid", "ip", "time", "date", "decimal", "row", "pair"])
def test_every_key_type_is_built_and_asked_as_in_rust(classic, name):
    column = {"row": values.ROW, "pair": functions.struct("text", "int")}.get(name, name)
    theirs, held = values.sample(name), list(range(5 if name == "row" else 4))
    # Two of the times are the same on this zone's clocks, which go back that night.
    with configured(classic, "spark.sql.session.timeZone", "Europe/Oslo"):
        rows = typed_rows(classic)
        keys = theirs.key_type if name in ("uuid", "ip", "row") else None
        assert build(rows.where(f"id < {len(held)}"), column, keys=keys, **values.SETTINGS) == theirs
        assert ids(keep(rows, column, theirs)) == held


def test_several_columns_with_nulls_and_nesting(spark):
    rows = spark.range(6).selectExpr(
        "id",
        f"if(id % 3 = 0, null, id % 2 + {BIG}) big",
        "if(id = 4, null, struct(timestamp_ntz'2024-03-31 02:30:00.5' t, 'a' s)) inner",
    )
    time = np.datetime64("2024-03-31T02:30:00.5")
    with configured(spark, "spark.sql.session.timeZone", "Europe/Oslo"):
        built = build(rows.where("id in (0, 1)"), ["big", "inner"], 1e1, 1e-9)
        assert built.key_type == "int,(time,text)" and (BIG + 1, (time, "a")) in built
        assert ids(drop(rows, ["big", "inner"], built)) == [2, 4]
        assert ids(keep(rows, "inner", exact([(time, "a")]))) == [0, 1, 2, 3, 5]


def test_columns_that_do_not_fit_the_fields_are_refused(classic):
    rows, pairs = typed_rows(classic), values.sample("pair")
    for column, filter in (
        (["int", "text"], pairs),
        ("text", pairs),
        (values.ROW, pairs),
        ("text", values.sample("time")),
    ):
        with pytest.raises(TypeError, match="the filter has"):
            keep(rows, column, filter)
    padded = f"codes_{uuid.uuid4().hex}"
    classic.sql(f"create table {padded} (id int, key char(5), inner struct<a: char(5), b: int>) using parquet")
    for column in ["id", "key"], "inner":
        with pytest.raises(TypeError, match="rtrim"):
            build(classic.table(padded), column)
