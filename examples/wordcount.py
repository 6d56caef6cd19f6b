"""Prints the ten most frequent words of a text. Run it with `spark-core submit examples/wordcount.py FILE`."""

import sys
from operator import add

from pyspark import SparkContext

if len(sys.argv) != 2:
    sys.exit("Usage: wordcount.py FILE")

sc = SparkContext(appName="wordcount")
words = sc.textFile(sys.argv[1]).flatMap(lambda line: line.lower().split())
counts = words.map(lambda word: (word, 1)).reduceByKey(add)
for word, count in counts.takeOrdered(10, key=lambda pair: (-pair[1], pair[0])):
    print(f"{count:>10}  {word}")
sc.stop()
