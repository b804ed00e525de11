SELECT "x", "id", MD5('SALT' || COALESCE(MD5(CAST("x" AS varchar(65535))), '-')) FROM "test"."t";

DELETE FROM "penstock"."t_59053f4e81f9_deleted" WHERE MD5('SALT' || COALESCE(MD5(CAST("id" AS varchar(65535))), '-')) IN ('HASH');

SELECT COUNT(*) FROM "penstock"."t_59053f4e81f9_deleted" WHERE MD5('SALT' || COALESCE(MD5(CAST("id" AS varchar(65535))), '-')) IN ('HASH');

SELECT 1 FROM "test"."t" _t WHERE "x" !~ '^[0-9a-f]{64} *$' LIMIT 1;

