-- A wide web log with queries in the style of ClickBench: 5M hits at scale 1. Pages, phrases and users are skewed.

-- table hits
SELECT to_long(draw(1)) watch_id, to_int(skewed(2, 3000)) counter_id, to_long(hash(skewed(3, scaled(1e6))) >> 1) user_id,
       TIMESTAMP '2026-07-01' + to_seconds(range * 2592000 // scaled(5e6)) event_time, event_time::DATE event_date,
       to_int(skewed(4, 230)) region_id, to_int(draw(5) % 4 * 400 + skewed(6, 900)) screen_width,
       to_int(if(draw(7) % 50 = 0, 1 + skewed(8, 18), 0)) ad_engine, to_int(draw(9) % 11 = 0) is_refresh,
       to_int(hash(skewed(3, scaled(1e6)) // 2) % 2000000000) client_ip, to_int(skewed(10, 90)) search_engine,
       if(draw(11) % 7 = 0, words(skewed(12, scaled(3e5)), 3, ' '), '') search_phrase,
       if(draw(13) % 16 = 0, words(skewed(14, 160), 1, ''), '') phone_model,
       page(skewed(15, scaled(1e6))) url, if(draw(16) % 5 = 0, '', page(skewed(17, scaled(1e6)))) referer,
       words(skewed(15, scaled(1e6)) // 2, 6, ' ') title, words(skewed(18, 400), 5, '/') user_agent,
       to_int(draw(19) % 100000) load_millis, to_int(draw(20) % 3) traffic_source, to_int(draw(21) % 90) age
FROM range(scaled(5e6))

-- query 1
SELECT count(*) n FROM hits WHERE ad_engine <> 0
-- query 2
SELECT sum(ad_engine) a, count(*) n, avg(screen_width) w, min(event_date) low, max(event_date) high FROM hits
-- query 3
SELECT count(DISTINCT user_id) n FROM hits
-- query 4
SELECT count(DISTINCT search_phrase) n FROM hits
-- query 5
SELECT region_id, sum(ad_engine) a, count(*) c, avg(screen_width) w, count(DISTINCT user_id) u
FROM hits GROUP BY region_id ORDER BY c DESC, region_id LIMIT 10
-- query 6
SELECT phone_model, count(DISTINCT user_id) u FROM hits WHERE phone_model <> ''
GROUP BY phone_model ORDER BY u DESC, phone_model LIMIT 10
-- query 7
SELECT search_phrase, count(*) c FROM hits WHERE search_phrase <> ''
GROUP BY search_phrase ORDER BY c DESC, search_phrase LIMIT 10
-- query 8
SELECT user_id, search_phrase, count(*) c FROM hits
GROUP BY user_id, search_phrase ORDER BY c DESC, user_id, search_phrase LIMIT 10
-- query 9
SELECT user_id, extract(minute FROM event_time) m, search_phrase, count(*) c FROM hits
GROUP BY user_id, m, search_phrase ORDER BY c DESC, user_id, m, search_phrase LIMIT 10
-- query 10
SELECT count(*) n FROM hits WHERE url LIKE '%kamo%'
-- query 11
SELECT search_phrase, min(url) u, min(title) t, count(*) c, count(DISTINCT user_id) d FROM hits
WHERE title LIKE '%ra %' AND url NOT LIKE '%.kamo%' AND search_phrase <> ''
GROUP BY search_phrase ORDER BY c DESC, search_phrase LIMIT 10
-- query 12
SELECT * FROM hits WHERE url LIKE '%kamo%' ORDER BY event_time, watch_id LIMIT 10
-- query 13
SELECT search_phrase FROM hits WHERE search_phrase <> '' ORDER BY search_phrase LIMIT 10
-- query 14
SELECT counter_id, avg(length(url)) l, count(*) c FROM hits WHERE url <> ''
GROUP BY counter_id HAVING count(*) > 1000 ORDER BY l DESC, counter_id LIMIT 25
-- query 15
SELECT regexp_extract(referer, '^https?://(?:www[.])?([^/]+)/', 1) k, avg(length(referer)) l, count(*) c, min(referer) r
FROM hits WHERE referer <> '' GROUP BY k HAVING count(*) > 1000 ORDER BY l DESC, k LIMIT 25
-- query 16
SELECT watch_id, client_ip, count(*) c, sum(is_refresh) r, avg(screen_width) w FROM hits
GROUP BY watch_id, client_ip ORDER BY c DESC, watch_id LIMIT 10
-- query 17
SELECT url, count(*) c FROM hits GROUP BY url ORDER BY c DESC, url LIMIT 10
-- query 18
SELECT title, count(*) c FROM hits
WHERE counter_id = 2 AND event_date BETWEEN DATE '2026-07-10' AND DATE '2026-07-20' AND is_refresh = 0
GROUP BY title ORDER BY c DESC, title LIMIT 10
-- query 19
SELECT watch_id, url FROM hits ORDER BY load_millis DESC, watch_id LIMIT 10
-- query 20
SELECT user_agent, event_date, count(*) c, avg(load_millis) l FROM hits GROUP BY user_agent, event_date

-- held out 1
SELECT upper(substr(title, 1, 4)) k, count(*) c, max(referer) r FROM hits WHERE age < 30 GROUP BY k
-- held out 2
SELECT client_ip, client_ip - 1 b, count(*) c FROM hits GROUP BY client_ip, b ORDER BY c DESC, client_ip LIMIT 10
-- held out 3
SELECT CASE WHEN search_engine = 0 THEN referer ELSE '' END src, url, count(*) c FROM hits WHERE region_id = 5
GROUP BY src, url ORDER BY c DESC, url, src LIMIT 10
-- held out 4
SELECT avg(gap) g FROM (
    SELECT load_millis - lag(load_millis) OVER (PARTITION BY user_id ORDER BY event_time, watch_id) gap FROM hits) t
-- held out 5
SELECT watch_id, title FROM hits WHERE user_agent LIKE 'k%' AND traffic_source IN (0, 2) AND age = 41
