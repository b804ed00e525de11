package merge

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/penstock/penstock/shared/config"
	"github.com/penstock/penstock/shared/value/coltype"
	"github.com/penstock/penstock/shared/value/record"
	"github.com/penstock/penstock/shared/warehouse/catalog"
)

// Watermark is what a batch writes to $batch and $loaded_at, in each row that it inserts or updates.
type Watermark struct {
	Batch    int64     `json:"batch"`
	LoadedAt time.Time `json:"loaded_at"`
}

// WatermarkColumns are the settings of the columns that take it.
func (l *Layout) WatermarkColumns() []config.Column {
	return slices.DeleteFunc(slices.Clone(l.Table.Columns), func(c config.Column) bool { return !c.IsWatermark() })
}

// IsWatermark says whether a column is one of those.
func (l *Layout) IsWatermark(name string) bool {
	return slices.ContainsFunc(l.Table.Columns, func(c config.Column) bool { return c.IsWatermark() && c.Name == name })
}

func (p *Plan) watermarkText(setting config.Column) string {
	if setting.From == config.FromBatch {
		return strconv.FormatInt(p.Watermark.Batch, 10)
	}
	text := p.Watermark.LoadedAt.UTC().Format("2006-01-02 15:04:05.000000")
	if p.Column(setting.Name).Type.Kind == coltype.TimestampTZ {
		text += "+00"
	}
	return text
}

func (p *Plan) watermarks() (assignments []assignment) {
	for _, setting := range p.WatermarkColumns() {
		value := p.watermarkText(setting)
		if setting.From == config.FromLoadedAt {
			value = fmt.Sprintf("CAST(%s AS %s)", p.Dialect.Literal(value), p.Column(setting.Name).TypeName())
		}
		assignments = append(assignments, assignment{setting.Name, value})
	}
	return assignments
}

// WatermarkValues gives the SQL of each watermark column's value.
func (p *Plan) WatermarkValues() map[string]string {
	values := map[string]string{}
	for _, set := range p.watermarks() {
		values[set.column] = set.value
	}
	return values
}

// EncodedWatermarks gives the same as a row would carry them. It says false if one doesn't fit its column.
func (p *Plan) EncodedWatermarks() (names []string, values [][]byte, ok bool) {
	for _, setting := range p.WatermarkColumns() {
		column := p.Column(setting.Name)
		value, err := p.encode(column, p.watermarkText(setting))
		if err != nil || column.Cast != "" {
			return nil, nil, false
		}
		names, values = append(names, column.Name), append(values, value)
	}
	return names, values, true
}

// encode gives a value as a row would carry it.
func (p *Plan) encode(column catalog.Column, text string) ([]byte, error) {
	encoder, err := coltype.NewEncoder(column.Type, coltype.Options{Limits: p.Dialect.Limits()})
	if err != nil {
		return nil, err
	}
	return encoder.Append(nil, record.Value{Kind: record.Cell, Text: []byte(text)}, new(coltype.Reading))
}

// unstaged is a record's value in a column that no row carries.
func (p *Plan) unstaged(name string) string { return cmp.Or(p.WatermarkValues()[name], "NULL") }
