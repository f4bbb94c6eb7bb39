SELECT
    customers.name,
    COUNT(orders.customer_id) AS order_count
FROM customers
LEFT JOIN orders ON customers.id = orders.customer_id
GROUP BY customers.id;
