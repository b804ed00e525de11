SELECT DISTINCT _s._penstock_seq FROM (
SELECT _s._penstock_seq FROM penstock_staging _s, penstock_staging _o
WHERE _o._penstock_seq < _s._penstock_seq
  AND _o."id" = _s."id" AND _o."id" BETWEEN '1' AND '1'
  AND _o."_penstock_order" > _s."_penstock_order"
  AND CASE WHEN _s."_penstock_order" < '2' THEN CAST(SPLIT_PART(_s."_penstock_order", '|', 2) || '+00' AS timestamptz)
  ELSE CAST('1970-01-01 00:00:00+00' AS timestamptz) + CAST(REPLACE(SUBSTRING(SPLIT_PART(_s."_penstock_order", '|', 2), 1, 16), 'z', '0') AS bigint) * INTERVAL '0.000001 seconds' END > CASE WHEN _o."_penstock_order" < '2' THEN CAST(SPLIT_PART(_o."_penstock_order", '|', 2) || '+00' AS timestamptz)
  ELSE CAST('1970-01-01 00:00:00+00' AS timestamptz) + CAST(REPLACE(SUBSTRING(SPLIT_PART(_o."_penstock_order", '|', 2), 1, 16), 'z', '0') AS bigint) * INTERVAL '0.000001 seconds' END + INTERVAL '1 second'
UNION ALL
SELECT _s._penstock_seq FROM penstock_staging _s, "test"."t" _o
WHERE _o."id" = _s."id" AND _o."id" BETWEEN '1' AND '1'
  AND _o."_penstock_order" > _s."_penstock_order"
  AND CASE WHEN _s."_penstock_order" < '2' THEN CAST(SPLIT_PART(_s."_penstock_order", '|', 2) || '+00' AS timestamptz)
  ELSE CAST('1970-01-01 00:00:00+00' AS timestamptz) + CAST(REPLACE(SUBSTRING(SPLIT_PART(_s."_penstock_order", '|', 2), 1, 16), 'z', '0') AS bigint) * INTERVAL '0.000001 seconds' END > CASE WHEN _o."_penstock_order" < '2' THEN CAST(SPLIT_PART(_o."_penstock_order", '|', 2) || '+00' AS timestamptz)
  ELSE CAST('1970-01-01 00:00:00+00' AS timestamptz) + CAST(REPLACE(SUBSTRING(SPLIT_PART(_o."_penstock_order", '|', 2), 1, 16), 'z', '0') AS bigint) * INTERVAL '0.000001 seconds' END + INTERVAL '1 second'
UNION ALL
SELECT _s._penstock_seq FROM penstock_staging _s, "penstock"."t_59053f4e81f9_deleted" _o
WHERE _o."id" = _s."id" AND _o."id" BETWEEN '1' AND '1'
  AND _o."_penstock_order" > _s."_penstock_order"
  AND CASE WHEN _s."_penstock_order" < '2' THEN CAST(SPLIT_PART(_s."_penstock_order", '|', 2) || '+00' AS timestamptz)
  ELSE CAST('1970-01-01 00:00:00+00' AS timestamptz) + CAST(REPLACE(SUBSTRING(SPLIT_PART(_s."_penstock_order", '|', 2), 1, 16), 'z', '0') AS bigint) * INTERVAL '0.000001 seconds' END > CASE WHEN _o."_penstock_order" < '2' THEN CAST(SPLIT_PART(_o."_penstock_order", '|', 2) || '+00' AS timestamptz)
  ELSE CAST('1970-01-01 00:00:00+00' AS timestamptz) + CAST(REPLACE(SUBSTRING(SPLIT_PART(_o."_penstock_order", '|', 2), 1, 16), 'z', '0') AS bigint) * INTERVAL '0.000001 seconds' END + INTERVAL '1 second'
) _s
ORDER BY 1;

SELECT MAX("_penstock_order") FROM "test"."t" WHERE "_penstock_order" < '2';

SELECT "number", "batch", "url", "status", "request", "size", "stamp", "digest", "read_to", "tail_unused", "records", "rejected", "mode" FROM "penstock"."t_59053f4e81f9_ledger" WHERE status = 'loaded' AND (records > 0 OR url LIKE 'rejects:%') AND request <> 'request' ORDER BY "number" DESC LIMIT 500;

SELECT "number", batch FROM "penstock"."t_59053f4e81f9_ledger" WHERE "number" >= 1 ORDER BY "number" LIMIT 1;

