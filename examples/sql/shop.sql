CREATE TABLE customers (id INTEGER PRIMARY KEY, name TEXT);
CREATE TABLE orders (customer_id INTEGER REFERENCES customers (id));

-- These customers are made up.
INSERT INTO customers VALUES (1, 'Ada'), (2, 'Bo');
