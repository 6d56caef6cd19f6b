"""Who matters in Les Misérables? Characters are linked if they appear in the same chapter.

The network is D. E. Knuth's (The Stanford GraphBase, 1993), as NetworkX ships it.

pip install networkx
spark-core submit examples/characters.py
"""

import networkx as nx
from graphframes import GraphFrame
from pyspark.sql import SparkSession
from pyspark.sql import functions as F

spark = SparkSession.builder.appName("characters").getOrCreate()
novel = nx.les_miserables_graph()
characters = spark.createDataFrame([(name,) for name in novel], ["id"])
meetings = spark.createDataFrame(list(novel.edges(data="weight")), ["src", "dst", "chapters"])
graph = GraphFrame(characters, meetings).as_undirected()

graph.pageRank(tol=1e-6).vertices.sort(F.desc("pagerank")).select("id", F.round("pagerank", 2).alias("rank")).show(5)

print(graph.triangleCount().agg(F.sum("count")).first()[0] // 3, "triangles")

circles = graph.labelPropagation(maxIter=10).groupBy("label").agg(F.sort_array(F.collect_list("id")).alias("circle"))
circles.select(F.size("circle").alias("size"), "circle").sort(F.desc("size"), "circle").show(5, truncate=100)

# Who is close to both, and how would Napoleon get word to Gavroche?
between = graph.find("(a)-[x]->(b); (b)-[y]->(c)").where("a.id = 'Valjean' AND c.id = 'Marius'")
between.select("b.id", F.least("x.chapters", "y.chapters").alias("chapters")).sort(F.desc("chapters"), "id").show(3)
graph.bfs("id = 'Napoleon'", "id = 'Gavroche'").select("from.id", "v1.id", "v2.id", "to.id").show()
