CREATE TABLE "penstock"."_verify_ID" (
  "id" bigint NOT NULL,
  "s" varchar(256) ENCODE ZSTD,
  "file" varchar(256) ENCODE ZSTD,
  "_penstock_order" varchar(2048) ENCODE ZSTD,
  PRIMARY KEY ("id")
) DISTSTYLE KEY DISTKEY ("id");

SELECT COUNT(CASE WHEN _l."id" IS NULL THEN 1 END), COUNT(CASE WHEN _s."id" IS NULL THEN 1 END), COUNT(CASE WHEN NOT _l."id" IS NULL AND NOT _s."id" IS NULL AND (NOT COALESCE(_l."id" = _s."id", _l."id" IS NULL AND _s."id" IS NULL) AND _s."id" IS NOT NULL
  OR NOT COALESCE(_l."s" = _s."s" AND OCTET_LENGTH(_l."s") = OCTET_LENGTH(_s."s") AND MD5(_l."s") = MD5(_s."s"), _l."s" IS NULL AND _s."s" IS NULL) AND _s."s" IS NOT NULL
  OR NOT COALESCE(_l."file" = _s."file" AND OCTET_LENGTH(_l."file") = OCTET_LENGTH(_s."file") AND MD5(_l."file") = MD5(_s."file"), _l."file" IS NULL AND _s."file" IS NULL) AND _s."file" IS NOT NULL) AND (TRUE
  AND COALESCE(_l."_penstock_order" = _s."_penstock_order" AND OCTET_LENGTH(_l."_penstock_order") = OCTET_LENGTH(_s."_penstock_order") AND MD5(_l."_penstock_order") = MD5(_s."_penstock_order"), _l."_penstock_order" IS NULL AND _s."_penstock_order" IS NULL)) THEN 1 END)
FROM "test"."t" _l FULL JOIN "penstock"."_verify_ID" _s ON _l."id" = _s."id";

SELECT CAST(_l."id" AS varchar(65535)), CASE WHEN NOT COALESCE(_l."id" = _s."id", _l."id" IS NULL AND _s."id" IS NULL) AND _s."id" IS NOT NULL THEN 1 ELSE 0 END, CASE WHEN NOT COALESCE(_l."s" = _s."s" AND OCTET_LENGTH(_l."s") = OCTET_LENGTH(_s."s") AND MD5(_l."s") = MD5(_s."s"), _l."s" IS NULL AND _s."s" IS NULL) AND _s."s" IS NOT NULL THEN 1 ELSE 0 END, CASE WHEN NOT COALESCE(_l."file" = _s."file" AND OCTET_LENGTH(_l."file") = OCTET_LENGTH(_s."file") AND MD5(_l."file") = MD5(_s."file"), _l."file" IS NULL AND _s."file" IS NULL) AND _s."file" IS NOT NULL THEN 1 ELSE 0 END
FROM "test"."t" _l FULL JOIN "penstock"."_verify_ID" _s ON _l."id" = _s."id"
WHERE NOT _l."id" IS NULL AND NOT _s."id" IS NULL AND (NOT COALESCE(_l."id" = _s."id", _l."id" IS NULL AND _s."id" IS NULL) AND _s."id" IS NOT NULL
  OR NOT COALESCE(_l."s" = _s."s" AND OCTET_LENGTH(_l."s") = OCTET_LENGTH(_s."s") AND MD5(_l."s") = MD5(_s."s"), _l."s" IS NULL AND _s."s" IS NULL) AND _s."s" IS NOT NULL
  OR NOT COALESCE(_l."file" = _s."file" AND OCTET_LENGTH(_l."file") = OCTET_LENGTH(_s."file") AND MD5(_l."file") = MD5(_s."file"), _l."file" IS NULL AND _s."file" IS NULL) AND _s."file" IS NOT NULL) AND (TRUE
  AND COALESCE(_l."_penstock_order" = _s."_penstock_order" AND OCTET_LENGTH(_l."_penstock_order") = OCTET_LENGTH(_s."_penstock_order") AND MD5(_l."_penstock_order") = MD5(_s."_penstock_order"), _l."_penstock_order" IS NULL AND _s."_penstock_order" IS NULL))
ORDER BY 1 LIMIT 20;

SELECT CAST(_x."id" AS varchar(65535)), CAST(_x."s" AS varchar(65535)), CAST(_x."file" AS varchar(65535)), CAST(_x."valid_from" AS varchar(65535))
FROM "test"."t_history" _x
WHERE MD5('-' || COALESCE(MD5(CAST(_x."id" AS varchar(65535))), '-') || COALESCE(MD5(CAST(_x."s" AS varchar(65535))), '-') || COALESCE(MD5(CAST(_x."file" AS varchar(65535))), '-') || COALESCE(MD5(CAST(_x."valid_from" AS varchar(65535))), '-') || COALESCE(MD5(CAST(_x."valid_to" AS varchar(65535))), '-')) IN (SELECT _hash FROM (SELECT _hash, COUNT(CASE WHEN _of = 0 THEN 1 END) AS _n0, COUNT(CASE WHEN _of = 1 THEN 1 END) AS _n1 FROM (SELECT MD5('-' || COALESCE(MD5(CAST(_t."id" AS varchar(65535))), '-') || COALESCE(MD5(CAST(_t."s" AS varchar(65535))), '-') || COALESCE(MD5(CAST(_t."file" AS varchar(65535))), '-') || COALESCE(MD5(CAST(_t."valid_from" AS varchar(65535))), '-') || COALESCE(MD5(CAST(_t."valid_to" AS varchar(65535))), '-')) AS _hash, 0 AS _of FROM "test"."t_history" _t
UNION ALL SELECT MD5('-' || COALESCE(MD5(CAST(_t."id" AS varchar(65535))), '-') || COALESCE(MD5(CAST(_t."s" AS varchar(65535))), '-') || COALESCE(MD5(CAST(_t."file" AS varchar(65535))), '-') || COALESCE(MD5(CAST(_t."valid_from" AS varchar(65535))), '-') || COALESCE(MD5(CAST(_t."valid_to" AS varchar(65535))), '-')) AS _hash, 1 AS _of FROM "penstock"."_verify_ID_history" _t) _u GROUP BY _hash) _d WHERE _n0 > _n1)
ORDER BY 1, 2, 3, 4 LIMIT 20;

SELECT COUNT(CASE WHEN _w0."id" IS NULL AND NOT COALESCE(SUBSTRING(_l."_penstock_order", STRPOS(_l."_penstock_order", '|') + 17, LENGTH) = 'FILE' OR _l."file" = '/in/gone.json', FALSE) THEN 1 END), COUNT(CASE WHEN NOT (_w0."id" IS NULL) AND (_l."id" IS NOT NULL AND (_w0."id" IS NULL OR NOT COALESCE(_l."id" = _w0."id", _l."id" IS NULL AND _w0."id" IS NULL)) AND NOT COALESCE(SUBSTRING(_l."_penstock_order", STRPOS(_l."_penstock_order", '|') + 17, LENGTH) = 'FILE' OR _l."file" = '/in/gone.json', FALSE)
  OR _l."s" IS NOT NULL AND (_w0."id" IS NULL OR NOT COALESCE(_l."s" = _w0."s" AND OCTET_LENGTH(_l."s") = OCTET_LENGTH(_w0."s") AND MD5(_l."s") = MD5(_w0."s"), _l."s" IS NULL AND _w0."s" IS NULL)) AND NOT COALESCE(SUBSTRING(_l."_penstock_order", STRPOS(_l."_penstock_order", '|') + 17, LENGTH) = 'FILE' OR _l."file" = '/in/gone.json', FALSE)
  OR _l."file" IS NOT NULL AND (_w0."id" IS NULL OR NOT COALESCE(_l."file" = _w0."file" AND OCTET_LENGTH(_l."file") = OCTET_LENGTH(_w0."file") AND MD5(_l."file") = MD5(_w0."file"), _l."file" IS NULL AND _w0."file" IS NULL)) AND NOT COALESCE(SUBSTRING(_l."_penstock_order", STRPOS(_l."_penstock_order", '|') + 17, LENGTH) = 'FILE' OR _l."file" = '/in/gone.json', FALSE)) THEN 1 END)
FROM "test"."t" _l
LEFT JOIN "penstock"."_rebuild_ID" _w0 ON _l."id" = _w0."id";

SELECT CAST(_l."id" AS varchar(65535))
FROM "test"."t" _l
LEFT JOIN "penstock"."_rebuild_ID" _w0 ON _l."id" = _w0."id"
WHERE _w0."id" IS NULL AND NOT COALESCE(SUBSTRING(_l."_penstock_order", STRPOS(_l."_penstock_order", '|') + 17, LENGTH) = 'FILE' OR _l."file" = '/in/gone.json', FALSE)
ORDER BY 1 LIMIT 20;

SELECT CAST(_l."id" AS varchar(65535)), CASE WHEN _l."id" IS NOT NULL AND (_w0."id" IS NULL OR NOT COALESCE(_l."id" = _w0."id", _l."id" IS NULL AND _w0."id" IS NULL)) AND NOT COALESCE(SUBSTRING(_l."_penstock_order", STRPOS(_l."_penstock_order", '|') + 17, LENGTH) = 'FILE' OR _l."file" = '/in/gone.json', FALSE) THEN 1 ELSE 0 END, CASE WHEN _l."s" IS NOT NULL AND (_w0."id" IS NULL OR NOT COALESCE(_l."s" = _w0."s" AND OCTET_LENGTH(_l."s") = OCTET_LENGTH(_w0."s") AND MD5(_l."s") = MD5(_w0."s"), _l."s" IS NULL AND _w0."s" IS NULL)) AND NOT COALESCE(SUBSTRING(_l."_penstock_order", STRPOS(_l."_penstock_order", '|') + 17, LENGTH) = 'FILE' OR _l."file" = '/in/gone.json', FALSE) THEN 1 ELSE 0 END, CASE WHEN _l."file" IS NOT NULL AND (_w0."id" IS NULL OR NOT COALESCE(_l."file" = _w0."file" AND OCTET_LENGTH(_l."file") = OCTET_LENGTH(_w0."file") AND MD5(_l."file") = MD5(_w0."file"), _l."file" IS NULL AND _w0."file" IS NULL)) AND NOT COALESCE(SUBSTRING(_l."_penstock_order", STRPOS(_l."_penstock_order", '|') + 17, LENGTH) = 'FILE' OR _l."file" = '/in/gone.json', FALSE) THEN 1 ELSE 0 END
FROM "test"."t" _l
LEFT JOIN "penstock"."_rebuild_ID" _w0 ON _l."id" = _w0."id"
WHERE NOT (_w0."id" IS NULL) AND (_l."id" IS NOT NULL AND (_w0."id" IS NULL OR NOT COALESCE(_l."id" = _w0."id", _l."id" IS NULL AND _w0."id" IS NULL)) AND NOT COALESCE(SUBSTRING(_l."_penstock_order", STRPOS(_l."_penstock_order", '|') + 17, LENGTH) = 'FILE' OR _l."file" = '/in/gone.json', FALSE)
  OR _l."s" IS NOT NULL AND (_w0."id" IS NULL OR NOT COALESCE(_l."s" = _w0."s" AND OCTET_LENGTH(_l."s") = OCTET_LENGTH(_w0."s") AND MD5(_l."s") = MD5(_w0."s"), _l."s" IS NULL AND _w0."s" IS NULL)) AND NOT COALESCE(SUBSTRING(_l."_penstock_order", STRPOS(_l."_penstock_order", '|') + 17, LENGTH) = 'FILE' OR _l."file" = '/in/gone.json', FALSE)
  OR _l."file" IS NOT NULL AND (_w0."id" IS NULL OR NOT COALESCE(_l."file" = _w0."file" AND OCTET_LENGTH(_l."file") = OCTET_LENGTH(_w0."file") AND MD5(_l."file") = MD5(_w0."file"), _l."file" IS NULL AND _w0."file" IS NULL)) AND NOT COALESCE(SUBSTRING(_l."_penstock_order", STRPOS(_l."_penstock_order", '|') + 17, LENGTH) = 'FILE' OR _l."file" = '/in/gone.json', FALSE))
ORDER BY 1 LIMIT 20;

SELECT SUM(_n0 - GREATEST(0, _n1, _n2)) FROM (SELECT _hash, COUNT(CASE WHEN _of = 0 THEN 1 END) AS _n0, COUNT(CASE WHEN _of = 1 THEN 1 END) AS _n1, COUNT(CASE WHEN _of = 2 THEN 1 END) AS _n2 FROM (SELECT MD5('-' || COALESCE(MD5(CAST(_t."id" AS varchar(65535))), '-') || COALESCE(MD5(CAST(_t."s" AS varchar(65535))), '-') || COALESCE(MD5(CAST(_t."file" AS varchar(65535))), '-') || COALESCE(MD5(CAST(_t."valid_from" AS varchar(65535))), '-')) AS _hash, 0 AS _of FROM "test"."t_history" _t WHERE NOT COALESCE(SUBSTRING(_t."_penstock_order", STRPOS(_t."_penstock_order", '|') + 17, LENGTH) = 'FILE' OR _t."file" = '/in/gone.json', FALSE)
UNION ALL SELECT MD5('-' || COALESCE(MD5(CAST(_t."id" AS varchar(65535))), '-') || COALESCE(MD5(CAST(_t."s" AS varchar(65535))), '-') || COALESCE(MD5(CAST(_t."file" AS varchar(65535))), '-') || COALESCE(MD5(CAST(_t."valid_from" AS varchar(65535))), '-')) AS _hash, 1 AS _of FROM "penstock"."_rebuild_ID_history" _t
UNION ALL SELECT MD5('-' || COALESCE(MD5(CAST(_t."id" AS varchar(65535))), '-') || COALESCE(MD5(CAST(_t."s" AS varchar(65535))), '-') || COALESCE(MD5(CAST(_t."file" AS varchar(65535))), '-') || COALESCE(MD5(CAST(_t."valid_from" AS varchar(65535))), '-')) AS _hash, 2 AS _of FROM "penstock"."_rebuild_ID_history" _t) _u GROUP BY _hash) _d WHERE _n0 > GREATEST(0, _n1, _n2);

