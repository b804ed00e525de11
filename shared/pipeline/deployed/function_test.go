package deployed

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/penstock/penstock/shared/config"
	"github.com/penstock/penstock/shared/pipeline/drain"
	"github.com/penstock/penstock/shared/state/pending"
)

func TestExecutionName(t *testing.T) {
	require.Equal(t, "sales_orders-abc", executionName(drain.Turn{Table: "sales.orders", Token: "abc"}))
	token := pending.NewToken()
	name := executionName(drain.Turn{Table: `"a b"."` + strings.Repeat("é/", 40) + `"`, Token: token})
	require.Regexp(t, `^[A-Za-z0-9_-]{80}$`, name)
	require.True(t, strings.HasSuffix(name, token))
}

func TestWorkersAreForRedshiftAndCanBeCapped(t *testing.T) {
	for settings, want := range map[string]int{
		"warehouse: {url: 'postgres://h/d'}\naws: {workers: 4}":    0,
		"warehouse: {url: 'redshift://u@h/d'}":                     MaxWorkers,
		"warehouse: {url: 'redshift://u@h/d'}\naws: {workers: 4}":  4,
		"warehouse: {url: 'redshift://u@h/d'}\naws: {workers: 99}": MaxWorkers,
	} {
		cfg, err := config.Parse([]byte(settings+"\ntables: {t: {files: '**'}}"), nil)
		require.NoError(t, err)
		require.Equal(t, want, workers(cfg), settings)
	}
}

func TestLoadConfigSaysWhatIsMissing(t *testing.T) {
	_, err := LoadConfig(t.TempDir(), func(string) string { return "" })
	require.ErrorContains(t, err, "PENSTOCK_SOURCE is not set")
	_, err = LoadConfig(t.TempDir(), func(string) string { return "set" })
	require.ErrorContains(t, err, "lacks its config")
}
