-- Joins in the style of the H2O benchmark: 10M rows at scale 1, against tables of 10, 10,000 and 10M rows.
-- Nine keys in ten have a match.

-- table x
SELECT *, 'id' || id1 id4, 'id' || id2 id5, 'id' || id3 id6, draw(4) % 100000000 / 1e6 v1 FROM (
    SELECT range, to_int(draw(1) % 10) id1, to_int(draw(2) % scaled(1e4)) id2, to_int(shuffled(3, scaled(1e7))) id3
    FROM range(scaled(1e7)))
-- table small
SELECT to_int(range + 1) id1, 'id' || id1 id4, draw(5) % 100000000 / 1e6 v2 FROM range(10)
-- table medium
SELECT to_int(draw(6) % 10) id1, to_int(shuffled(7, scaled(1e4)) + scaled(1e3)) id2, 'id' || id1 id4, 'id' || id2 id5,
       draw(8) % 100000000 / 1e6 v2
FROM range(scaled(1e4))
-- table big
SELECT to_int(draw(9) % 10) id1, to_int(draw(10) % scaled(1e4)) id2, to_int(shuffled(11, scaled(1e7)) + scaled(1e6)) id3,
       'id' || id1 id4, 'id' || id2 id5, 'id' || id3 id6, draw(12) % 100000000 / 1e6 v2
FROM range(scaled(1e7))

-- query 1
SELECT x.*, small.id4 r4, v2 FROM x JOIN small ON x.id1 = small.id1
-- query 2
SELECT x.*, medium.id1 r1, medium.id4 r4, medium.id5 r5, v2 FROM x JOIN medium ON x.id2 = medium.id2
-- query 3
SELECT x.*, medium.id1 r1, medium.id4 r4, medium.id5 r5, v2 FROM x LEFT JOIN medium ON x.id2 = medium.id2
-- query 4
SELECT x.*, medium.id1 r1, medium.id2 r2, medium.id4 r4, v2 FROM x JOIN medium ON x.id5 = medium.id5
-- query 5
SELECT x.*, big.id1 r1, big.id2 r2, big.id4 r4, big.id5 r5, big.id6 r6, v2 FROM x JOIN big ON x.id3 = big.id3

-- held out 1
SELECT x.id1, sum(v1 * v2) total FROM x JOIN big ON x.id6 = big.id6 GROUP BY x.id1
-- held out 2
SELECT x.id3, v1 FROM x LEFT JOIN big ON x.id3 = big.id3 WHERE v2 IS NULL
