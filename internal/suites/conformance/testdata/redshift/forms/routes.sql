SELECT relname, c.oid, obj_description(c.oid, 'pg_class') FROM pg_class c
JOIN pg_namespace n ON n.oid = c.relnamespace
WHERE nspname = 'penstock' AND relkind = 'r' AND has_table_privilege(c.oid, 'SELECT') ORDER BY c.oid;

SELECT relname, c.oid, relkind FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
WHERE nspname = 'test' AND relname IN ('ev_a', 'ev_a_items');

DELETE FROM penstock_staging_6 WHERE _penstock_seq IN (
SELECT _s._penstock_seq FROM penstock_staging_6 _s
WHERE EXISTS (SELECT 1 FROM "test"."ev_a" _t WHERE _t."id" = _s."id")
);

DELETE FROM penstock_staging_6 WHERE _penstock_seq IN (
SELECT _penstock_seq FROM (
  SELECT _s._penstock_seq, ROW_NUMBER() OVER (PARTITION BY _s."id" ORDER BY _s."_penstock_seq") AS _penstock_place
  FROM penstock_staging_6 _s
) _s
WHERE _penstock_place > 1
);

SELECT DISTINCT _s._penstock_seq FROM penstock_staging_5 _s
WHERE SUBSTRING(_s."_penstock_has", 1, 1) = '1'
ORDER BY 1;

SELECT COUNT(*) FROM (
SELECT _s._penstock_seq FROM penstock_winners_1 _s
WHERE EXISTS (SELECT 1 FROM "test"."ev_a" _t WHERE _t."id" = _s."id")
) _s;

