CREATE TABLE "penstock"."t_59053f4e81f9_patches" (
  "id" varchar(9) COLLATE CASE_INSENSITIVE,
  "v" bigint,
  "_penstock_fields" varchar(8192) ENCODE ZSTD
) DISTSTYLE EVEN COMPOUND SORTKEY ("id");

CREATE TABLE "test"."t_history" (
  "id" varchar(9) COLLATE CASE_INSENSITIVE,
  "v" bigint,
  "place" bigint,
  "loaded_at" timestamp,
  "bytes" varbyte(1024000),
  "ok" boolean,
  "doc" super,
  "zip" bigint,
  "valid_from" bigint,
  "valid_to" bigint
) DISTSTYLE AUTO COMPOUND SORTKEY ("id");

SELECT CAST(EXTRACT(EPOCH FROM MAX("loaded_at") AT TIME ZONE 'UTC') AS bigint) FROM "test"."t" WHERE "loaded_at" BETWEEN '1970-01-01' AND '9000-01-01';

CREATE TEMP TABLE penstock_staging ("id" varchar(9) COLLATE CASE_INSENSITIVE, "v" bigint, "ok" boolean, "doc" super, "zip" bigint, "_penstock_seq" bigint, "_penstock_has" varchar(1)) DISTSTYLE EVEN;

CREATE TEMP TABLE penstock_shared ("id" varchar(9) COLLATE CASE_INSENSITIVE, "_penstock_partial" integer) DISTSTYLE EVEN;

CREATE TEMP TABLE penstock_winners ("id" varchar(9) COLLATE CASE_INSENSITIVE, "v" bigint, "ok" boolean, "doc" super, "zip" bigint, "_penstock_seq" bigint, "_penstock_has" varchar(1), "_penstock_first" bigint) DISTSTYLE EVEN;

INSERT INTO "test"."t" ("id", "v", "ok", "doc", "zip", "place", "loaded_at")
SELECT _s."id", _s."v", _s."ok", _s."doc", _s."zip", 0 + ROW_NUMBER() OVER (ORDER BY _s."_penstock_first"), CAST('NOW' AS timestamp)
FROM penstock_winners _s
WHERE NOT EXISTS (SELECT 1 FROM "test"."t" _t WHERE _t."id" = _s."id");

CREATE TEMP TABLE penstock_spliced ("id" varchar(9) COLLATE CASE_INSENSITIVE, "v" bigint, "place" bigint, "loaded_at" timestamp, "bytes" varbyte(1024000), "ok" boolean, "doc" super, "zip" bigint, "valid_from" bigint, "valid_to" bigint) DISTSTYLE EVEN;

INSERT INTO penstock_spliced ("id", "v", "place", "loaded_at", "bytes", "ok", "doc", "zip", "valid_from", "valid_to")
SELECT _s."id" AS "id", _s."v" AS "v", CASE WHEN SUBSTRING(_s."_penstock_has", 2, 1) = '1' THEN _s."place" ELSE _t."place" END AS "place", _s."loaded_at" AS "loaded_at", _s."bytes" AS "bytes", _s."ok" AS "ok", _s."doc" AS "doc", _s."zip" AS "zip", _s.valid_from, _s.valid_to
FROM (
SELECT _s.*, LEAD(_s.valid_from) OVER (PARTITION BY _s."id" ORDER BY _s."v" NULLS FIRST, _s."_penstock_seq") AS valid_to
FROM (
SELECT valid_from,
  _penstock_seq,
  _penstock_delete,
  _penstock_replaced,
  CASE WHEN MAX(CASE WHEN SUBSTRING("_penstock_has", 1, 1) = '1' THEN _penstock_place END) OVER (PARTITION BY "id" ORDER BY _penstock_place ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) IS NOT NULL THEN '1' ELSE '0' END || CASE WHEN MAX(CASE WHEN SUBSTRING("_penstock_has", 2, 1) = '1' THEN _penstock_place END) OVER (PARTITION BY "id" ORDER BY _penstock_place ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) IS NOT NULL THEN '1' ELSE '0' END AS _penstock_has,
  "id",
  "v",
  CASE WHEN MAX(CASE WHEN "place" IS NOT NULL THEN _penstock_place END) OVER (PARTITION BY "id" ORDER BY _penstock_place ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) = MAX(CASE WHEN SUBSTRING("_penstock_has", 2, 1) = '1' THEN _penstock_place END) OVER (PARTITION BY "id" ORDER BY _penstock_place ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) THEN LAST_VALUE("place" IGNORE NULLS) OVER (PARTITION BY "id" ORDER BY _penstock_place ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) END AS "place",
  "loaded_at",
  CASE WHEN MAX(CASE WHEN "bytes" IS NOT NULL THEN _penstock_place END) OVER (PARTITION BY "id" ORDER BY _penstock_place ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) = MAX(CASE WHEN SUBSTRING("_penstock_has", 2, 1) = '1' THEN _penstock_place END) OVER (PARTITION BY "id" ORDER BY _penstock_place ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) THEN LAST_VALUE("bytes" IGNORE NULLS) OVER (PARTITION BY "id" ORDER BY _penstock_place ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) END AS "bytes",
  CASE WHEN MAX(CASE WHEN "ok" IS NOT NULL THEN _penstock_place END) OVER (PARTITION BY "id" ORDER BY _penstock_place ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) = MAX(CASE WHEN SUBSTRING("_penstock_has", 1, 1) = '1' THEN _penstock_place END) OVER (PARTITION BY "id" ORDER BY _penstock_place ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) THEN LAST_VALUE(CAST("ok" AS integer) IGNORE NULLS) OVER (PARTITION BY "id" ORDER BY _penstock_place ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) = 1 END AS "ok",
  CASE WHEN MAX(CASE WHEN "doc" IS NOT NULL THEN _penstock_place END) OVER (PARTITION BY "id" ORDER BY _penstock_place ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) = MAX(CASE WHEN SUBSTRING("_penstock_has", 1, 1) = '1' THEN _penstock_place END) OVER (PARTITION BY "id" ORDER BY _penstock_place ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) THEN LAST_VALUE("doc" IGNORE NULLS) OVER (PARTITION BY "id" ORDER BY _penstock_place ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) END AS "doc",
  "zip"
FROM (
SELECT _s.*, COALESCE(LEAD(_s."v") OVER (PARTITION BY _s."id" ORDER BY _penstock_place) = _s."v", FALSE) AS _penstock_replaced
FROM (
SELECT _s.*, ROW_NUMBER() OVER (PARTITION BY _s."id" ORDER BY _s."v" NULLS FIRST, _s."_penstock_seq") AS _penstock_place
FROM (
SELECT _h."id", _h."v", _h."place", _h."loaded_at", _h."bytes", _h."ok", _h."doc", _h."zip",
  _h.valid_from AS valid_from, -1 AS _penstock_seq, FALSE AS _penstock_delete, CAST('11' AS varchar(2)) AS _penstock_has
FROM "test"."t_history" _h, (SELECT _s."id", MIN(_s."v") AS _penstock_since FROM penstock_staging _s GROUP BY _s."id") _s
WHERE _h."id" = _s."id"
  AND (_h."valid_to" IS NULL OR _h."valid_to" >= _s._penstock_since)
UNION ALL
SELECT _s."id", _s."v", CAST(NULL AS bigint) AS "place", CAST(CAST('NOW' AS timestamp) AS timestamp) AS "loaded_at", CAST(NULL AS varbyte(1024000)) AS "bytes", _s."ok", _s."doc", _s."zip",
  _s."v" AS valid_from, _s."_penstock_seq" AS _penstock_seq, FALSE AS _penstock_delete, CAST(_s."_penstock_has" || '0' AS varchar(2)) AS _penstock_has
FROM penstock_staging _s
) _s
) _s
) _s
) _s
WHERE NOT _s._penstock_replaced
) _s
LEFT JOIN "test"."t" _t ON _t."id" = _s."id"
WHERE NOT _s._penstock_delete;

SELECT "number", "batch", "url", "status", "request", "size", "stamp", "digest", "read_to", "tail_unused", "records", "rejected", "mode" FROM "penstock"."t_59053f4e81f9_ledger" WHERE "number" > 0;

SELECT "number", "batch", "url", "status", "request", "size", "stamp", "digest", "read_to", "tail_unused", "records", "rejected", "mode" FROM "penstock"."t_59053f4e81f9_ledger" WHERE url IN (SELECT url FROM "penstock"."t_59053f4e81f9_ledger" WHERE rejected > 0 OR status <> 'loaded' OR url LIKE 'rejects:%');

CREATE TABLE "penstock"."_verify_ID" (
  "id" varchar(9) ENCODE ZSTD COLLATE CASE_INSENSITIVE,
  "v" bigint,
  "place" bigint,
  "loaded_at" timestamp,
  "bytes" varbyte(1024000),
  "ok" boolean,
  "doc" super,
  "zip" bigint
) DISTSTYLE AUTO;

BEGIN /* penstock LABEL */ TRANSACTION;

LOCK /* penstock LABEL */ "penstock"."_verify_ID_state";

SELECT 1 FROM "test"."t" GROUP BY "id" HAVING COUNT(*) > 1 OR "id" IS NULL LIMIT 1;

SELECT COUNT(CASE WHEN _l."id" IS NULL THEN 1 END), COUNT(CASE WHEN _s."id" IS NULL THEN 1 END), COUNT(CASE WHEN NOT _l."id" IS NULL AND NOT _s."id" IS NULL AND (NOT COALESCE(_l."id" = _s."id" AND OCTET_LENGTH(_l."id") = OCTET_LENGTH(_s."id") AND MD5(_l."id") = MD5(_s."id"), _l."id" IS NULL AND _s."id" IS NULL)
  OR NOT COALESCE(_l."v" = _s."v", _l."v" IS NULL AND _s."v" IS NULL)
  OR NOT COALESCE(_l."bytes" = _s."bytes", _l."bytes" IS NULL AND _s."bytes" IS NULL)
  OR NOT COALESCE(_l."ok" = _s."ok", _l."ok" IS NULL AND _s."ok" IS NULL)
  OR NOT COALESCE(_l."doc" = _s."doc", _l."doc" IS NULL AND _s."doc" IS NULL)
  OR NOT COALESCE(_l."zip" = _s."zip", _l."zip" IS NULL AND _s."zip" IS NULL)) THEN 1 END)
FROM "test"."t" _l FULL JOIN "penstock"."_verify_ID" _s ON _l."id" = _s."id";

SELECT CAST(COLLATE(_s."id", 'case_sensitive') AS varchar(65535))
FROM "test"."t" _l FULL JOIN "penstock"."_verify_ID" _s ON _l."id" = _s."id"
WHERE _l."id" IS NULL
ORDER BY 1 LIMIT 20;

SELECT CAST(COLLATE(_l."id", 'case_sensitive') AS varchar(65535)), CASE WHEN NOT COALESCE(_l."id" = _s."id" AND OCTET_LENGTH(_l."id") = OCTET_LENGTH(_s."id") AND MD5(_l."id") = MD5(_s."id"), _l."id" IS NULL AND _s."id" IS NULL) THEN 1 ELSE 0 END, CASE WHEN NOT COALESCE(_l."v" = _s."v", _l."v" IS NULL AND _s."v" IS NULL) THEN 1 ELSE 0 END, CASE WHEN NOT COALESCE(_l."bytes" = _s."bytes", _l."bytes" IS NULL AND _s."bytes" IS NULL) THEN 1 ELSE 0 END, CASE WHEN NOT COALESCE(_l."ok" = _s."ok", _l."ok" IS NULL AND _s."ok" IS NULL) THEN 1 ELSE 0 END, CASE WHEN NOT COALESCE(_l."doc" = _s."doc", _l."doc" IS NULL AND _s."doc" IS NULL) THEN 1 ELSE 0 END, CASE WHEN NOT COALESCE(_l."zip" = _s."zip", _l."zip" IS NULL AND _s."zip" IS NULL) THEN 1 ELSE 0 END
FROM "test"."t" _l FULL JOIN "penstock"."_verify_ID" _s ON _l."id" = _s."id"
WHERE NOT _l."id" IS NULL AND NOT _s."id" IS NULL AND (NOT COALESCE(_l."id" = _s."id" AND OCTET_LENGTH(_l."id") = OCTET_LENGTH(_s."id") AND MD5(_l."id") = MD5(_s."id"), _l."id" IS NULL AND _s."id" IS NULL)
  OR NOT COALESCE(_l."v" = _s."v", _l."v" IS NULL AND _s."v" IS NULL)
  OR NOT COALESCE(_l."bytes" = _s."bytes", _l."bytes" IS NULL AND _s."bytes" IS NULL)
  OR NOT COALESCE(_l."ok" = _s."ok", _l."ok" IS NULL AND _s."ok" IS NULL)
  OR NOT COALESCE(_l."doc" = _s."doc", _l."doc" IS NULL AND _s."doc" IS NULL)
  OR NOT COALESCE(_l."zip" = _s."zip", _l."zip" IS NULL AND _s."zip" IS NULL))
ORDER BY 1 LIMIT 20;

SELECT SUM(GREATEST(_n1 - _n0, 0)), SUM(GREATEST(_n0 - _n1, 0)) FROM (SELECT _hash, COUNT(CASE WHEN _of = 0 THEN 1 END) AS _n0, COUNT(CASE WHEN _of = 1 THEN 1 END) AS _n1 FROM (SELECT MD5('-' || COALESCE(MD5(CAST(COLLATE(_t."id", 'case_sensitive') AS varchar(65535))), '-') || COALESCE(MD5(CAST(_t."v" AS varchar(65535))), '-') || COALESCE(MD5(TO_HEX(_t."bytes")), '-') || COALESCE(MD5(CASE WHEN _t."ok" THEN 'true' WHEN NOT _t."ok" THEN 'false' END), '-') || COALESCE(MD5(JSON_SERIALIZE(CASE WHEN JSON_SIZE(_t."doc") <= 65535 THEN _t."doc" END)), '-') || COALESCE(MD5(CAST(_t."zip" AS varchar(65535))), '-') || COALESCE(MD5(CAST(_t."valid_from" AS varchar(65535))), '-') || COALESCE(MD5(CAST(_t."valid_to" AS varchar(65535))), '-')) AS _hash, 0 AS _of FROM "test"."t_history" _t
UNION ALL SELECT MD5('-' || COALESCE(MD5(CAST(COLLATE(_t."id", 'case_sensitive') AS varchar(65535))), '-') || COALESCE(MD5(CAST(_t."v" AS varchar(65535))), '-') || COALESCE(MD5(TO_HEX(_t."bytes")), '-') || COALESCE(MD5(CASE WHEN _t."ok" THEN 'true' WHEN NOT _t."ok" THEN 'false' END), '-') || COALESCE(MD5(JSON_SERIALIZE(CASE WHEN JSON_SIZE(_t."doc") <= 65535 THEN _t."doc" END)), '-') || COALESCE(MD5(CAST(_t."zip" AS varchar(65535))), '-') || COALESCE(MD5(CAST(_t."valid_from" AS varchar(65535))), '-') || COALESCE(MD5(CAST(_t."valid_to" AS varchar(65535))), '-')) AS _hash, 1 AS _of FROM "penstock"."_verify_ID_history" _t) _u GROUP BY _hash) _d;

SELECT CAST(COLLATE(_x."id", 'case_sensitive') AS varchar(65535)), CAST(_x."v" AS varchar(65535)), TO_HEX(_x."bytes"), CASE WHEN _x."ok" THEN 'true' WHEN NOT _x."ok" THEN 'false' END
FROM "penstock"."_verify_ID_history" _x
WHERE MD5('-' || COALESCE(MD5(CAST(COLLATE(_x."id", 'case_sensitive') AS varchar(65535))), '-') || COALESCE(MD5(CAST(_x."v" AS varchar(65535))), '-') || COALESCE(MD5(TO_HEX(_x."bytes")), '-') || COALESCE(MD5(CASE WHEN _x."ok" THEN 'true' WHEN NOT _x."ok" THEN 'false' END), '-') || COALESCE(MD5(JSON_SERIALIZE(CASE WHEN JSON_SIZE(_x."doc") <= 65535 THEN _x."doc" END)), '-') || COALESCE(MD5(CAST(_x."zip" AS varchar(65535))), '-') || COALESCE(MD5(CAST(_x."valid_from" AS varchar(65535))), '-') || COALESCE(MD5(CAST(_x."valid_to" AS varchar(65535))), '-')) IN (SELECT _hash FROM (SELECT _hash, COUNT(CASE WHEN _of = 0 THEN 1 END) AS _n0, COUNT(CASE WHEN _of = 1 THEN 1 END) AS _n1 FROM (SELECT MD5('-' || COALESCE(MD5(CAST(COLLATE(_t."id", 'case_sensitive') AS varchar(65535))), '-') || COALESCE(MD5(CAST(_t."v" AS varchar(65535))), '-') || COALESCE(MD5(TO_HEX(_t."bytes")), '-') || COALESCE(MD5(CASE WHEN _t."ok" THEN 'true' WHEN NOT _t."ok" THEN 'false' END), '-') || COALESCE(MD5(JSON_SERIALIZE(CASE WHEN JSON_SIZE(_t."doc") <= 65535 THEN _t."doc" END)), '-') || COALESCE(MD5(CAST(_t."zip" AS varchar(65535))), '-') || COALESCE(MD5(CAST(_t."valid_from" AS varchar(65535))), '-') || COALESCE(MD5(CAST(_t."valid_to" AS varchar(65535))), '-')) AS _hash, 0 AS _of FROM "test"."t_history" _t
UNION ALL SELECT MD5('-' || COALESCE(MD5(CAST(COLLATE(_t."id", 'case_sensitive') AS varchar(65535))), '-') || COALESCE(MD5(CAST(_t."v" AS varchar(65535))), '-') || COALESCE(MD5(TO_HEX(_t."bytes")), '-') || COALESCE(MD5(CASE WHEN _t."ok" THEN 'true' WHEN NOT _t."ok" THEN 'false' END), '-') || COALESCE(MD5(JSON_SERIALIZE(CASE WHEN JSON_SIZE(_t."doc") <= 65535 THEN _t."doc" END)), '-') || COALESCE(MD5(CAST(_t."zip" AS varchar(65535))), '-') || COALESCE(MD5(CAST(_t."valid_from" AS varchar(65535))), '-') || COALESCE(MD5(CAST(_t."valid_to" AS varchar(65535))), '-')) AS _hash, 1 AS _of FROM "penstock"."_verify_ID_history" _t) _u GROUP BY _hash) _d WHERE _n1 > _n0)
ORDER BY 1, 2, 3, 4 LIMIT 20;

DROP TABLE IF EXISTS "penstock"."_verify_ID_state", "penstock"."_verify_ID_ledger", "penstock"."_verify_ID", "penstock"."_verify_ID_patches", "penstock"."_verify_ID_history";

CREATE TABLE "penstock"."_rebuild_ID" (
  "id" varchar(9) ENCODE ZSTD COLLATE CASE_INSENSITIVE,
  "v" bigint,
  "place" bigint,
  "loaded_at" timestamp,
  "bytes" varbyte(1024000),
  "ok" boolean,
  "doc" super,
  "zip" varchar(65535) ENCODE ZSTD
) DISTSTYLE AUTO;

CREATE TEMP TABLE penstock_staging ("id" varchar(9) COLLATE CASE_INSENSITIVE, "v" bigint, "ok" boolean, "doc" super, "zip" varchar(65535), "_penstock_seq" bigint, "_penstock_has" varchar(1)) DISTSTYLE EVEN;

CREATE TEMP TABLE penstock_spliced ("id" varchar(9) COLLATE CASE_INSENSITIVE, "v" bigint, "place" bigint, "loaded_at" timestamp, "bytes" varbyte(1024000), "ok" boolean, "doc" super, "zip" varchar(65535), "valid_from" bigint, "valid_to" bigint) DISTSTYLE EVEN;

SELECT COUNT(*), COUNT(CASE WHEN NOT (TRUE
  AND COALESCE(_l."id" = _s."id" AND OCTET_LENGTH(_l."id") = OCTET_LENGTH(_s."id") AND MD5(_l."id") = MD5(_s."id"), _l."id" IS NULL AND _s."id" IS NULL)
  AND COALESCE(_l."v" = _s."v", _l."v" IS NULL AND _s."v" IS NULL)
  AND COALESCE(_l."bytes" = _s."bytes", _l."bytes" IS NULL AND _s."bytes" IS NULL)
  AND COALESCE(_l."ok" = _s."ok", _l."ok" IS NULL AND _s."ok" IS NULL)
  AND COALESCE(_l."doc" = _s."doc", _l."doc" IS NULL AND _s."doc" IS NULL)
  AND COALESCE(CAST(_l."zip" AS varchar(65535)) = CAST(_s."zip" AS varchar(65535)) AND OCTET_LENGTH(CAST(_l."zip" AS varchar(65535))) = OCTET_LENGTH(CAST(_s."zip" AS varchar(65535))) AND MD5(CAST(_l."zip" AS varchar(65535))) = MD5(CAST(_s."zip" AS varchar(65535))), CAST(_l."zip" AS varchar(65535)) IS NULL AND CAST(_s."zip" AS varchar(65535)) IS NULL)) THEN 1 END)
FROM "test"."t" _l JOIN "penstock"."_rebuild_ID" _s ON _l."id" = _s."id";

SELECT (SELECT COUNT(*) FROM "test"."t"), (SELECT COUNT(*) FROM "penstock"."_rebuild_ID");

SELECT COUNT(CASE WHEN _n1 > _n0 THEN 1 END), COUNT(CASE WHEN _n0 > _n1 THEN 1 END) FROM (SELECT _hash, COUNT(CASE WHEN _of = 0 THEN 1 END) AS _n0, COUNT(CASE WHEN _of = 1 THEN 1 END) AS _n1 FROM (SELECT MD5('-' || COALESCE(MD5(CAST(COLLATE(_t."id", 'case_sensitive') AS varchar(65535))), '-') || COALESCE(MD5(CAST(_t."v" AS varchar(65535))), '-') || COALESCE(MD5(TO_HEX(_t."bytes")), '-') || COALESCE(MD5(CASE WHEN _t."ok" THEN 'true' WHEN NOT _t."ok" THEN 'false' END), '-') || COALESCE(MD5(JSON_SERIALIZE(CASE WHEN JSON_SIZE(_t."doc") <= 65535 THEN _t."doc" END)), '-') || COALESCE(MD5(CAST(_t."zip" AS varchar(65535))), '-') || COALESCE(MD5(CAST(_t."valid_from" AS varchar(65535))), '-') || COALESCE(MD5(CAST(_t."valid_to" AS varchar(65535))), '-')) AS _hash, 0 AS _of FROM "test"."t_history" _t
UNION ALL SELECT MD5('-' || COALESCE(MD5(CAST(COLLATE(_t."id", 'case_sensitive') AS varchar(65535))), '-') || COALESCE(MD5(CAST(_t."v" AS varchar(65535))), '-') || COALESCE(MD5(TO_HEX(_t."bytes")), '-') || COALESCE(MD5(CASE WHEN _t."ok" THEN 'true' WHEN NOT _t."ok" THEN 'false' END), '-') || COALESCE(MD5(JSON_SERIALIZE(CASE WHEN JSON_SIZE(_t."doc") <= 65535 THEN _t."doc" END)), '-') || COALESCE(MD5(CAST(_t."zip" AS varchar(65535))), '-') || COALESCE(MD5(CAST(_t."valid_from" AS varchar(65535))), '-') || COALESCE(MD5(CAST(_t."valid_to" AS varchar(65535))), '-')) AS _hash, 1 AS _of FROM "penstock"."_rebuild_ID_history" _t) _u GROUP BY _hash) _d;

DELETE FROM "test"."t_history" WHERE MD5('-' || COALESCE(MD5(CAST(COLLATE("test"."t_history"."id", 'case_sensitive') AS varchar(65535))), '-') || COALESCE(MD5(CAST("test"."t_history"."v" AS varchar(65535))), '-') || COALESCE(MD5(TO_HEX("test"."t_history"."bytes")), '-') || COALESCE(MD5(CASE WHEN "test"."t_history"."ok" THEN 'true' WHEN NOT "test"."t_history"."ok" THEN 'false' END), '-') || COALESCE(MD5(JSON_SERIALIZE(CASE WHEN JSON_SIZE("test"."t_history"."doc") <= 65535 THEN "test"."t_history"."doc" END)), '-') || COALESCE(MD5(CAST("test"."t_history"."zip" AS varchar(65535))), '-') || COALESCE(MD5(CAST("test"."t_history"."valid_from" AS varchar(65535))), '-') || COALESCE(MD5(CAST("test"."t_history"."valid_to" AS varchar(65535))), '-')) IN (SELECT _hash FROM (SELECT _hash, COUNT(CASE WHEN _of = 0 THEN 1 END) AS _n0, COUNT(CASE WHEN _of = 1 THEN 1 END) AS _n1 FROM (SELECT MD5('-' || COALESCE(MD5(CAST(COLLATE(_t."id", 'case_sensitive') AS varchar(65535))), '-') || COALESCE(MD5(CAST(_t."v" AS varchar(65535))), '-') || COALESCE(MD5(TO_HEX(_t."bytes")), '-') || COALESCE(MD5(CASE WHEN _t."ok" THEN 'true' WHEN NOT _t."ok" THEN 'false' END), '-') || COALESCE(MD5(JSON_SERIALIZE(CASE WHEN JSON_SIZE(_t."doc") <= 65535 THEN _t."doc" END)), '-') || COALESCE(MD5(CAST(_t."zip" AS varchar(65535))), '-') || COALESCE(MD5(CAST(_t."valid_from" AS varchar(65535))), '-') || COALESCE(MD5(CAST(_t."valid_to" AS varchar(65535))), '-')) AS _hash, 0 AS _of FROM "test"."t_history" _t
UNION ALL SELECT MD5('-' || COALESCE(MD5(CAST(COLLATE(_t."id", 'case_sensitive') AS varchar(65535))), '-') || COALESCE(MD5(CAST(_t."v" AS varchar(65535))), '-') || COALESCE(MD5(TO_HEX(_t."bytes")), '-') || COALESCE(MD5(CASE WHEN _t."ok" THEN 'true' WHEN NOT _t."ok" THEN 'false' END), '-') || COALESCE(MD5(JSON_SERIALIZE(CASE WHEN JSON_SIZE(_t."doc") <= 65535 THEN _t."doc" END)), '-') || COALESCE(MD5(CAST(_t."zip" AS varchar(65535))), '-') || COALESCE(MD5(CAST(_t."valid_from" AS varchar(65535))), '-') || COALESCE(MD5(CAST(_t."valid_to" AS varchar(65535))), '-')) AS _hash, 1 AS _of FROM "penstock"."_rebuild_ID_history" _t) _u GROUP BY _hash) _d WHERE _n0 > _n1);

UPDATE "test"."t" AS _l SET "v" = _s."v", "loaded_at" = CAST('NOW' AS timestamp), "bytes" = _s."bytes", "ok" = _s."ok", "doc" = _s."doc", "zip" = _s."zip"
FROM "penstock"."_rebuild_ID" _s
WHERE _l."id" = _s."id" AND NOT (TRUE
  AND COALESCE(_l."id" = _s."id" AND OCTET_LENGTH(_l."id") = OCTET_LENGTH(_s."id") AND MD5(_l."id") = MD5(_s."id"), _l."id" IS NULL AND _s."id" IS NULL)
  AND COALESCE(_l."v" = _s."v", _l."v" IS NULL AND _s."v" IS NULL)
  AND COALESCE(_l."bytes" = _s."bytes", _l."bytes" IS NULL AND _s."bytes" IS NULL)
  AND COALESCE(_l."ok" = _s."ok", _l."ok" IS NULL AND _s."ok" IS NULL)
  AND COALESCE(_l."doc" = _s."doc", _l."doc" IS NULL AND _s."doc" IS NULL)
  AND COALESCE(_l."zip" = _s."zip" AND OCTET_LENGTH(_l."zip") = OCTET_LENGTH(_s."zip") AND MD5(_l."zip") = MD5(_s."zip"), _l."zip" IS NULL AND _s."zip" IS NULL));

INSERT INTO "test"."t_history" ("id", "v", "place", "loaded_at", "bytes", "ok", "doc", "zip", "valid_from", "valid_to")
SELECT _s."id", _s."v", _t."place", CAST('NOW' AS timestamp), _s."bytes", _s."ok", _s."doc", _s."zip", _s."valid_from", _s."valid_to"
FROM (SELECT _x.*, ROW_NUMBER() OVER (PARTITION BY _d._hash) AS _penstock_copy, _d._n1 - _d._n0 AS _penstock_lack
FROM "penstock"."_rebuild_ID_history" _x JOIN (SELECT _hash, COUNT(CASE WHEN _of = 0 THEN 1 END) AS _n0, COUNT(CASE WHEN _of = 1 THEN 1 END) AS _n1 FROM (SELECT MD5('-' || COALESCE(MD5(CAST(COLLATE(_t."id", 'case_sensitive') AS varchar(65535))), '-') || COALESCE(MD5(CAST(_t."v" AS varchar(65535))), '-') || COALESCE(MD5(TO_HEX(_t."bytes")), '-') || COALESCE(MD5(CASE WHEN _t."ok" THEN 'true' WHEN NOT _t."ok" THEN 'false' END), '-') || COALESCE(MD5(JSON_SERIALIZE(CASE WHEN JSON_SIZE(_t."doc") <= 65535 THEN _t."doc" END)), '-') || COALESCE(MD5(CAST(_t."zip" AS varchar(65535))), '-') || COALESCE(MD5(CAST(_t."valid_from" AS varchar(65535))), '-') || COALESCE(MD5(CAST(_t."valid_to" AS varchar(65535))), '-')) AS _hash, 0 AS _of FROM "test"."t_history" _t
UNION ALL SELECT MD5('-' || COALESCE(MD5(CAST(COLLATE(_t."id", 'case_sensitive') AS varchar(65535))), '-') || COALESCE(MD5(CAST(_t."v" AS varchar(65535))), '-') || COALESCE(MD5(TO_HEX(_t."bytes")), '-') || COALESCE(MD5(CASE WHEN _t."ok" THEN 'true' WHEN NOT _t."ok" THEN 'false' END), '-') || COALESCE(MD5(JSON_SERIALIZE(CASE WHEN JSON_SIZE(_t."doc") <= 65535 THEN _t."doc" END)), '-') || COALESCE(MD5(CAST(_t."zip" AS varchar(65535))), '-') || COALESCE(MD5(CAST(_t."valid_from" AS varchar(65535))), '-') || COALESCE(MD5(CAST(_t."valid_to" AS varchar(65535))), '-')) AS _hash, 1 AS _of FROM "penstock"."_rebuild_ID_history" _t) _u GROUP BY _hash) _d ON _d._hash = MD5('-' || COALESCE(MD5(CAST(COLLATE(_x."id", 'case_sensitive') AS varchar(65535))), '-') || COALESCE(MD5(CAST(_x."v" AS varchar(65535))), '-') || COALESCE(MD5(TO_HEX(_x."bytes")), '-') || COALESCE(MD5(CASE WHEN _x."ok" THEN 'true' WHEN NOT _x."ok" THEN 'false' END), '-') || COALESCE(MD5(JSON_SERIALIZE(CASE WHEN JSON_SIZE(_x."doc") <= 65535 THEN _x."doc" END)), '-') || COALESCE(MD5(CAST(_x."zip" AS varchar(65535))), '-') || COALESCE(MD5(CAST(_x."valid_from" AS varchar(65535))), '-') || COALESCE(MD5(CAST(_x."valid_to" AS varchar(65535))), '-')) WHERE _d._n1 > _d._n0) _s
LEFT JOIN "test"."t" _t ON _t."id" = _s."id"
WHERE _penstock_copy <= _penstock_lack;

INSERT INTO "penstock"."t_59053f4e81f9_patches" SELECT * FROM "penstock"."_rebuild_ID_patches";

DELETE FROM "penstock"."t_59053f4e81f9_ledger" WHERE status IN ('loaded', 'partial') AND url IN ('/in/0.json');

DELETE FROM "penstock"."t_59053f4e81f9_ledger" WHERE status IN ('loaded', 'partial') AND url LIKE 'floor:%';

SELECT tablename FROM pg_tables WHERE tablename LIKE '_rebuild%' OR tablename LIKE '_verify%';

