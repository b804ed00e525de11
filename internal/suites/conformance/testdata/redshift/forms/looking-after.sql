SELECT usename, usesuper FROM pg_user WHERE usename = current_user;

SELECT current_database(), has_database_privilege(current_database(), 'temp');

SELECT has_schema_privilege(oid, 'usage'), has_schema_privilege(oid, 'create') FROM pg_namespace WHERE nspname = 'penstock';

SELECT c.oid, pg_get_userbyid(relowner) = current_user, has_table_privilege(c.oid, 'SELECT'), has_table_privilege(c.oid, 'INSERT'), has_table_privilege(c.oid, 'DELETE') FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace WHERE nspname = 'penstock' AND relname = 'step_log';

SELECT 1 FROM sys_query_history WHERE start_time > CAST('NOW' AS timestamp) AND status = 'queued' AND user_id > 1 AND user_id <> CURRENT_USER_ID LIMIT 1;

SELECT 1 FROM svv_table_info LIMIT 0;

CREATE TEMP TABLE penstock_check (n integer) DISTSTYLE EVEN;

COPY penstock_check FROM 's3://state/staged/check-ID.csv.json' IAM_ROLE 'arn:aws:iam::123456789012:role/copy' FORMAT CSV MANIFEST COMPUPDATE OFF STATUPDATE OFF;

SELECT COUNT(*) FROM penstock_check;

SELECT COUNT(*) FROM (SELECT "id", COUNT(*) AS _penstock_copies FROM "test"."t" WHERE "id" IS NOT NULL GROUP BY "id" HAVING COUNT(*) > 1) _r;

SELECT c.reldiststyle, a.attname, a.attsortkeyord
FROM pg_class c JOIN pg_attribute a ON a.attrelid = c.oid
WHERE c.oid = OID AND a.attnum > 0 AND NOT a.attisdropped ORDER BY 3;

SELECT COUNT(*) FROM stv_slices;

SELECT COUNT(*), MAX(n) FROM (SELECT COUNT(*) AS n FROM "test"."t" _t GROUP BY _t."id") _g;

SELECT ddl FROM svv_alter_table_recommendations WHERE table_id = OID ORDER BY 1;

ANALYZE "test"."t";

VACUUM FULL "test"."t";

SELECT DISTINCT q.session_id FROM sys_query_history q
JOIN sys_session_history s ON s.session_id = q.session_id AND s.start_time <= q.start_time AND s.status = 'active'
WHERE q.start_time > CAST('NOW' AS timestamp) AND (q.query_text LIKE 'LOCK /* penstock LABEL */ %' OR q.query_text LIKE 'BEGIN /* penstock LABEL */ %');

SELECT pg_terminate_backend(PID);

SELECT own.lock_mode, n.nspname, c.relname, holder.pid, holder.txn_owner, ''
FROM svv_transactions own
JOIN pg_class c ON c.oid = own.relation
JOIN pg_namespace n ON n.oid = c.relnamespace
LEFT JOIN svv_transactions holder ON holder.relation = own.relation AND holder.granted AND holder.pid <> own.pid
WHERE NOT own.granted AND own.txn_owner = current_user AND c.relname = 't'
ORDER BY holder.pid LIMIT 1;

