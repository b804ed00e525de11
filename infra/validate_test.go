package infra

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/penstock/penstock/shared/config"
)

func TestValidate(t *testing.T) {
	const (
		warehouse = "warehouse: {url: 'postgres://loader@db/shop', secret: shop}\n"
		tables    = "tables: {t: {files: t/**}}\n"
	)
	for _, c := range []struct{ yaml, want string }{
		{warehouse + tables, ""},
		{tables + "warehouse: {url: 'redshift://shop.c1x.eu-west-1.redshift.amazonaws.com:5439/dev', copy_role: default}", ""},
		{tables + "warehouse: {url: 'postgres://loader:hunter2@db/shop', secret: shop}", "holds a password"},
		{tables + "warehouse: {url: 'postgres://loader@db/shop?password=hunter2'}", "holds a password"},
		{tables, ""},
		{tables + "warehouse: {url: 'postgres:///shop'}", "needs a host"},
		{tables + "warehouse: {url: 'postgres://loader@db/shop'}", "`warehouse.secret`"},
		{tables + "warehouse: {url: 'redshift://loader@dw.example.com/dev'}", "`warehouse.secret`"},
		{warehouse, "no `tables`"},
		{warehouse + tables + "source: landing", "`source` is a folder"},
		{warehouse + tables + "state: state", "`state` is a folder"},
		{warehouse + tables + "source: s3://landing/in/*", "put patterns in `files`"},
		{warehouse + tables + "aws: {alerts: ops@example.com}", "SNS topic"},
		{warehouse + tables + "aws: {kms_keys: [alias/shop]}", "not an alias"},
		{warehouse + "tables: {t: {files: t/**, columns: {email: {hash: hunter2}}}}", "store it in Secrets Manager"},
		{warehouse + "tables: {t: {files: t/*.json, firehose: true}}", "wouldn't match the stream's objects"},
		{warehouse + "tables: {t: {files: ['t/**', '!**/*.gz'], firehose: true}}", "wouldn't match the stream's objects"},
		{warehouse + "tables: {t: {files: '**/*.gz', firehose: true}}", ""},
		{warehouse + "tables: {t: {files: t/**, firehose: {kinesis: orders}}}", "a data stream's ARN"},
		{warehouse + tables + "aws: {memory: 20000}", "at most 10240"},
		{warehouse + tables + "aws: {tags: {'aws:team': data}}", "can't begin with aws:"},
		{warehouse + tables + "aws: {permissions_boundary: 'arn:aws:iam::123456789012:role/x'}", "managed IAM policy"},
		{warehouse + streams(86), ""},
		{warehouse + streams(87), "too many tables have `firehose`"},
	} {
		cfg, err := config.Parse([]byte(c.yaml), nil)
		require.NoError(t, err, c.yaml)
		err = Validate(cfg)
		if c.want == "" {
			require.NoError(t, err, c.yaml)
			continue
		}
		require.ErrorContains(t, err, c.want, c.yaml)
		require.NotContains(t, err.Error(), "hunter2")
	}
	require.ErrorContains(t, Validate(&config.Config{}), "config.Load")
}

func streams(n int) string {
	yaml := "tables:\n"
	for i := range n {
		yaml += fmt.Sprintf("  t%d: {files: t%[1]d/**, firehose: true}\n", i)
	}
	return yaml
}

func TestStreamName(t *testing.T) {
	require.Equal(t, "penstock-shop-web.clicks", streamName("penstock-shop", "web.clicks"))
	long := "a_table_whose_name_goes_on_for_as_long_as_a_warehouse_allows_"
	seen := map[string]bool{}
	for _, table := range []string{`"a b"`, `"a+b"`, "_a_b_", "café", long + "1", long + "2"} {
		name := streamName("penstock-shop", table)
		require.Regexp(t, `^[a-zA-Z0-9_.-]{1,64}$`, name)
		require.False(t, seen[name], name)
		seen[name] = true
	}
}

func TestARoutedFeedHasOneStream(t *testing.T) {
	cfg, err := config.Parse([]byte(`tables: {"web.{route}": {files: events/**, route: type, firehose: true}, web.paid: {key: id}}`), nil)
	require.NoError(t, err)
	require.Len(t, cfg.Rules, 1)
	require.True(t, cfg.Rules[0].Firehose)
	prefix, err := streamPrefix(cfg, cfg.Rules[0])
	require.NoError(t, err)
	require.Equal(t, "events/", prefix)
	require.Regexp(t, `^penstock-web\._route_-[0-9a-f]{8}$`, streamName("penstock", cfg.Rules[0].Name.String()))
}
