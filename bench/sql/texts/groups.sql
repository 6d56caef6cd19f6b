-- Group-bys in the style of the H2O benchmark: 10M rows at scale 1, with keys of 100 and of 100,000 values.

-- table x
SELECT printf('id%03d', 1 + draw(1) % 100) id1, printf('id%03d', 1 + draw(2) % 100) id2,
       printf('id%010d', 1 + draw(3) % (scaled(1e7) // 100)) id3,
       to_int(1 + draw(4) % 100) id4, to_int(1 + draw(5) % 100) id5, to_int(1 + draw(6) % (scaled(1e7) // 100)) id6,
       to_int(1 + draw(7) % 5) v1, to_int(1 + draw(8) % 15) v2, draw(9) % 100000000 / 1e6 v3
FROM range(scaled(1e7))

-- query 1
SELECT id1, sum(v1) v1 FROM x GROUP BY id1
-- query 2
SELECT id1, id2, sum(v1) v1 FROM x GROUP BY id1, id2
-- query 3
SELECT id3, sum(v1) v1, avg(v3) v3 FROM x GROUP BY id3
-- query 4
SELECT id4, avg(v1) v1, avg(v2) v2, avg(v3) v3 FROM x GROUP BY id4
-- query 5
SELECT id6, sum(v1) v1, sum(v2) v2, sum(v3) v3 FROM x GROUP BY id6
-- query 6
SELECT id4, id5, median(v3) middle, stddev(v3) spread FROM x GROUP BY id4, id5
-- query 7
SELECT id3, max(v1) - min(v2) span FROM x GROUP BY id3
-- query 8
SELECT id6, v3 FROM (SELECT id6, v3, row_number() OVER (PARTITION BY id6 ORDER BY v3 DESC) n FROM x) t WHERE n <= 2
-- query 9
SELECT id2, id4, pow(corr(v1, v2), 2) r2 FROM x GROUP BY id2, id4
-- query 10
SELECT id1, id2, id3, id4, id5, id6, sum(v3) v3, count(*) n FROM x GROUP BY id1, id2, id3, id4, id5, id6

-- held out 1
SELECT id2, count(DISTINCT id6) n FROM x WHERE v2 > 3 GROUP BY id2
-- held out 2
SELECT id6 % 1000 k, id1, min(v3) low, max(v3) high FROM x GROUP BY id6 % 1000, id1
-- held out 3
SELECT id5, sum(CASE WHEN v1 = 1 THEN v3 ELSE 0 END) ones, var_samp(v2) spread FROM x GROUP BY id5 HAVING count(*) > 9
