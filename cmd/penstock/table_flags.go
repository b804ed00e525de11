package main

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/penstock/penstock/shared/config"
	"github.com/penstock/penstock/shared/operate"
)

// tableFlags are the settings that `load`, `run` and `plan` take without a config, or over one.
type tableFlags struct {
	set                               *pflag.FlagSet
	name, mode, rowNumber, envelope   string
	key, version, deleteWhen, confirm []string
	format, columns                   []string
	scope                             []string
	complete, order, maxShrink        string
	history                           bool
	flatten                           int
	mismatch                          string
}

func addTableFlags(cmd *cobra.Command) *tableFlags {
	f := &tableFlags{set: cmd.Flags()}
	f.set.StringVar(&f.name, "table", "", "the table's `name`; without it, the config says which table takes each file")
	f.set.StringSliceVar(&f.key, "key", nil, "the `columns` that identify a row (default the table's primary key)")
	f.set.StringSliceVar(&f.version, "version", nil, "the `columns` that say which record of a key is newest (default arrival)")
	f.set.StringVar(&f.mode, "mode", "", "upsert (the default with a key), append (the default without), insert, snapshot or replace")
	f.set.StringSliceVar(&f.scope, "scope", nil, "the `columns` that say which rows a snapshot replaces (default all rows)")
	f.set.StringVar(&f.complete, "complete", "", "`what` makes a folder one snapshot: a marker such as _SUCCESS, manifest, or a quiet time such as 10m")
	f.set.StringVar(&f.order, "order", "", "the `{capture}` or name=value folder that says which snapshot is newest (default arrival)")
	f.set.StringVar(&f.maxShrink, "max-shrink", "", "the `share` of its rows that a snapshot may remove unconfirmed (default 50%)")
	f.set.StringArrayVar(&f.deleteWhen, "delete-when", nil, "a record with this `FIELD=VALUE` deletes its row; repeat it for more values")
	f.set.StringArrayVar(&f.confirm, "confirm", nil, "a `path` that is spelt right, though no record has had it yet; repeat it for more")
	f.set.IntVar(&f.flatten, "flatten", 0, "how many `levels` of nested objects become columns")
	f.set.StringVar(&f.mismatch, "mismatch", "", "for a value that doesn't fit its column: reject its record (the default), or rescue it into _rescued")
	f.set.BoolVar(&f.history, "history", false, "also keep every version of every row, in <table>_history")
	f.set.StringVar(&f.rowNumber, "row-number", "", "the `column` that numbers new keys 1, 2, 3…")
	f.set.StringArrayVar(&f.format, "format", nil, "json, csv, tsv, fixed, xlsx, avro or parquet, with options as in 'csv,delimiter=;,header=false' (default told from the bytes)")
	f.set.StringArrayVar(&f.columns, "column", nil, "declares a column as `NAME=TYPE[,option=value]`, with parse, century, dates, decimal, nulls, from or at; repeat it for more")
	f.set.StringVar(&f.envelope, "envelope", "", "the change stream that wraps each record: dms, debezium, dynamodb or cloudwatch")
	return f
}

// apply overrides t with the flags that were given.
func (f *tableFlags) apply(t config.Table) (config.Table, error) {
	override(f, "key", &t.Key, trimmed(f.key))
	override(f, "version", &t.Version, trimmed(f.version))
	override(f, "mode", &t.Mode, config.Mode(f.mode))
	override(f, "scope", &t.Sets.Scope, trimmed(f.scope))
	override(f, "complete", &t.Sets.Complete, f.complete)
	override(f, "order", &t.Sets.Order, f.order)
	if f.set.Changed("max-shrink") {
		if err := t.Sets.SetMaxShrink(f.maxShrink); err != nil {
			return t, operate.Usage("--max-shrink %v", err)
		}
	}
	override(f, "flatten", &t.Flatten, f.flatten)
	override(f, "mismatch", &t.Mismatch, config.Mismatch(f.mismatch))
	override(f, "history", &t.History, f.history)
	override(f, "row-number", &t.RowNumber, f.rowNumber)
	override(f, "envelope", &t.Envelope, config.Envelope(f.envelope))

	format, err := config.ParseFormat(strings.Join(f.format, ","))
	if err != nil {
		return t, operate.Usage("--format: %v", err)
	}
	override(f, "format", &t.Format, format)

	for _, column := range f.columns {
		if err := t.DeclareColumn(column); err != nil {
			return t, operate.Usage("--column: %v", err)
		}
	}

	deletes := config.Condition{}
	for _, condition := range f.deleteWhen {
		field, value, err := parseDeleteWhen(condition)
		if err != nil {
			return t, err
		}
		deletes[field] = append(deletes[field], value)
	}
	override(f, "delete-when", &t.DeleteWhen, deletes)
	override(f, "confirm", &t.Confirm, f.confirm)

	if err := t.Validate(); err != nil {
		return t, operate.Usage("table %s: %v", t.Name, err)
	}
	return t, nil
}

// parseDeleteWhen refuses a bare comma. Taking a list for one value would load deletes as updates, and
// taking one value for a list would delete the wrong rows.
func parseDeleteWhen(condition string) (field, value string, _ error) {
	field, value, ok := strings.Cut(condition, "=")
	switch {
	case !ok || field == "":
		return "", "", operate.Usage("--delete-when takes FIELD=VALUE, such as op=D, not %q", condition)
	case len(value) > 1 && value[0] == '"' && strings.IndexByte(value[1:], '"') == len(value)-2:
		return field, value[1 : len(value)-1], nil
	case !strings.Contains(value, ","):
		return field, value, nil
	}
	return "", "", operate.Usage(`--delete-when takes one value, and %q has a comma: repeat the flag for each, as in --delete-when op=D --delete-when op=d, `+
		`or put a value that holds a comma in double quotes, as in 'op="a,b"'`, condition)
}

func override[T any](f *tableFlags, flag string, field *T, value T) {
	if f.set.Changed(flag) {
		*field = value
	}
}

func trimmed(names []string) []string {
	var clean []string
	for _, name := range names {
		clean = append(clean, strings.TrimSpace(name))
	}
	return clean
}

func (f *tableFlags) changesSettings() bool {
	return slices.ContainsFunc([]string{"key", "version", "mode", "scope", "complete", "order", "max-shrink", "delete-when", "history", "row-number", "format", "column", "flatten", "mismatch", "envelope"}, f.set.Changed)
}
