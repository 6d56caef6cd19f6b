"""Queries of the generated suites again, through the DataFrame API. `t` gives a table by its name."""


def queries(F, Window):
    def top(frame, count, *keys):
        return frame.orderBy(F.desc(count), *keys).limit(10)

    def counted(frame, *keys):
        return top(frame.groupBy(*keys).agg(F.count("*").alias("c")), "c", *keys)

    def beside(t, name, key, renamed, how="inner"):
        other = t(name).select(key, *[F.col(f"id{n}").alias(f"r{n}") for n in renamed], "v2")
        return t("x").join(other, key, how).select(*t("x").columns, *other.columns[1:])

    ranked = F.row_number().over(Window.partitionBy("id6").orderBy(F.desc("v3")))
    has_phrase = F.col("search_phrase") != ""
    return {
        "groups": {
            "q1": lambda t: t("x").groupBy("id1").sum("v1"),
            "q2": lambda t: t("x").groupBy("id1", "id2").sum("v1"),
            "q3": lambda t: t("x").groupBy("id3").agg(F.sum("v1"), F.avg("v3")),
            "q4": lambda t: t("x").groupBy("id4").avg("v1", "v2", "v3"),
            "q5": lambda t: t("x").groupBy("id6").sum("v1", "v2", "v3"),
            "q6": lambda t: t("x").groupBy("id4", "id5").agg(F.median("v3"), F.stddev("v3")),
            "q7": lambda t: t("x").groupBy("id3").agg(F.max("v1") - F.min("v2")),
            "q8": lambda t: t("x").withColumn("n", ranked).where("n <= 2").select("id6", "v3"),
            "q9": lambda t: t("x").groupBy("id2", "id4").agg(F.corr("v1", "v2") ** 2),
            "q10": lambda t: t("x").groupBy([f"id{n}" for n in range(1, 7)]).agg(F.sum("v3"), F.count("*")),
        },
        "joins": {
            "q1": lambda t: beside(t, "small", "id1", [4]),
            "q2": lambda t: beside(t, "medium", "id2", [1, 4, 5]),
            "q3": lambda t: beside(t, "medium", "id2", [1, 4, 5], "left"),
            "q4": lambda t: beside(t, "medium", "id5", [1, 2, 4]),
            "q5": lambda t: beside(t, "big", "id3", [1, 2, 4, 5, 6]),
        },
        "weblog": {
            "q1": lambda t: t("hits").where(F.col("ad_engine") != 0).agg(F.count("*")),
            "q3": lambda t: t("hits").select("user_id").distinct().agg(F.count("*")),
            "q7": lambda t: counted(t("hits").where(has_phrase), "search_phrase"),
            "q8": lambda t: counted(t("hits"), "user_id", "search_phrase"),
            "q10": lambda t: t("hits").where(F.col("url").contains("kamo")).agg(F.count("*")),
            "q13": lambda t: t("hits").where(has_phrase).select("search_phrase").orderBy("search_phrase").limit(10),
            "q17": lambda t: counted(t("hits"), "url"),
            "q19": lambda t: top(t("hits"), "load_millis", "watch_id").select("watch_id", "url"),
        },
    }
