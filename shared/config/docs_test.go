package config

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/penstock/penstock/internal/testkit/manual"
)

func TestTheJSONSchemaIsCurrent(t *testing.T) {
	schema, err := JSONSchema()
	require.NoError(t, err)
	require.JSONEq(t, string(schema), manual.Text(t, "penstock.schema.json"), "run make generate")
}

func keysIn(schema any) (keys []string) {
	switch schema := schema.(type) {
	case []any:
		for _, item := range schema {
			keys = append(keys, keysIn(item)...)
		}
	case object:
		properties, _ := schema["properties"].(object)
		for name := range properties {
			keys = append(keys, name)
		}
		for _, item := range schema {
			keys = append(keys, keysIn(item)...)
		}
	}
	return keys
}

func TestTheManualListsEveryKey(t *testing.T) {
	var schema any
	require.NoError(t, json.Unmarshal([]byte(manual.Text(t, "penstock.schema.json")), &schema))
	keys, page := keysIn(schema), manual.Text(t, "docs/reference/configuration.md")
	require.Subset(t, keys, []string{"source", "security_groups", "expect_every", "decimal", "drop"})
	for _, key := range keys {
		require.Regexp(t, "(?m)^\\|.*`"+key+"`", page, key)
	}
}

func TestTheManualsExamplesParse(t *testing.T) {
	for _, page := range []string{"configuration", "columns", "change-streams", "formats"} {
		parsed := 0
		for _, block := range manual.Blocks(t, "docs/reference/"+page+".md") {
			if block.Language == "yaml" && block.Tag != "excerpt" {
				_, err := Parse([]byte(block.Text), func(string) (string, bool) { return "arn:example", true })
				require.NoError(t, err, block.Text)
				parsed++
			}
		}
		require.NotZero(t, parsed, page)
	}
}

func TestTheCheckedInConfigNeedsNoVariable(t *testing.T) {
	c, err := Parse([]byte(manual.Text(t, FileName)), nil)
	require.NoError(t, err)
	require.True(t, c.Rules[0].Firehose)
}
