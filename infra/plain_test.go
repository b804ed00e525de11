package infra_test

import (
	"archive/zip"
	"encoding/json"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/penstock/penstock/internal/fakes/testaws"
	"github.com/penstock/penstock/shared/config"
)

type rawTemplate struct {
	Parameters, Rules, Outputs map[string]any
	Resources                  map[string]struct {
		Type       string
		Properties map[string]any
	}
}

func readRaw(t *testing.T, path string) (rawTemplate, string) {
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	return testaws.Decode[rawTemplate](t, json.RawMessage(text)), string(text)
}

func TestThePlainTemplateIsTheSameStackWithoutBootstrap(t *testing.T) {
	path, dir := filepath.Join("infra", "testdata", "private.yaml"), t.TempDir()
	_, assembly := synth(t, path)
	usual, _ := readRaw(t, filepath.Join(assembly, "penstock-vault.template.json"))
	_, err := testaws.RunApp(t, testaws.Root(), "go run ./infra/app -plain "+dir+" -config "+path, map[string]any{"aws:cdk:bundling-stacks": []string{}})
	require.NoError(t, err)
	plain, text := readRaw(t, filepath.Join(dir, "template.json"))

	require.Equal(t, []string{"CodeBucket", "CodePrefix"}, slices.Sorted(maps.Keys(plain.Parameters)))
	require.Empty(t, plain.Rules)
	require.NotRegexp(t, `(?i)cdk-hnb659fds|BootstrapVersion|Custom::|CustomResource|AWS::CDK`, text)

	var named []string
	for id, resource := range plain.Resources {
		if resource.Type != "AWS::Lambda::Function" {
			continue
		}
		code := string(testaws.Decode[json.RawMessage](t, resource.Properties["Code"]))
		key := regexp.MustCompile(`^{"S3Bucket":{"Ref":"CodeBucket"},"S3Key":{"Fn::Join":\["",\[{"Ref":"CodePrefix"},"(\w+-\w{16}\.zip)"]]}}$`).FindStringSubmatch(code)
		require.NotNil(t, key, code)
		named = append(named, filepath.Join(dir, key[1]))
		delete(resource.Properties, "Code")
		delete(usual.Resources[id].Properties, "Code")
	}
	require.Equal(t, usual.Resources, plain.Resources)
	require.Equal(t, usual.Outputs, plain.Outputs)

	zips, err := filepath.Glob(filepath.Join(dir, "*.zip"))
	require.NoError(t, err)
	require.NotEmpty(t, zips)
	require.ElementsMatch(t, zips, slices.Compact(slices.Sorted(slices.Values(named))))
	for _, path := range zips {
		archive, err := zip.OpenReader(path)
		require.NoError(t, err)
		settings, err := fs.Stat(archive, config.FileName)
		require.NoError(t, err)
		require.EqualValues(t, 0o644, settings.Mode(), "Lambda reads it as another user")
		require.NoError(t, archive.Close())
	}
}
