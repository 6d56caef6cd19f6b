-- The tables of `programs.py`: 2M orders with nested data at scale 1, and 1M flat rows.

-- table orders
SELECT range order_id, skewed(1, scaled(2e5)) customer, TIMESTAMP '2026-01-01' + to_seconds(range * 7) placed,
       {'country': word(skewed(2, 20)), 'city': word(mixed(skewed(3, 3000), 1))} address,
       [{'sku': word(mixed(range, n) % 4900), 'units': 1 + mixed(range, 9 + n) % 4, 'cents': mixed(range, 20 + n) % 9999}
        FOR n IN range(1 + draw(4) % 4)] items,
       if(draw(5) % 20 = 0, 'cancelled', 'paid') status
FROM range(scaled(2e6))
-- table flat
SELECT range id, draw(1) % 1000 / 8 price, word(draw(2) % 100000) AS name, DATE '2026-01-01' + to_int(draw(3) % 365) AS day
FROM range(scaled(1e6))
