package warehouse

import (
	"context"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/penstock/penstock/shared/warehouse/catalog"
)

// Trace tells the rows that some files wrote last, without reading those files.
type Trace struct {
	// URLs are as a column from $file has them, and Codes as the order column does.
	URLs, Codes []string
}

// Traces says whether the live rows name their files.
func (p *Pair) Traces(t Trace) bool { return p.tracing(t, "_l") != "" }

// tracing says that a live row is one of a trace's. It is never NULL, and is empty if nothing tells.
func (p *Pair) tracing(t Trace, alias string) string {
	var terms []string
	literal := p.warehouse.Driver.Literal
	if _, ok := catalog.Find(p.Live.Columns, catalog.OrderColumn); ok {
		for _, code := range t.Codes {
			terms = append(terms, fmt.Sprintf("SUBSTRING(%[1]s, STRPOS(%[1]s, '|') + %d, %d) = %s",
				catalog.Of(alias, catalog.OrderColumn), 1+catalog.OrderTimeDigits, utf8.RuneCountInString(code), literal(code)))
		}
	}
	for _, setting := range p.Owner.Settings.Columns {
		column, ok := catalog.Named(p.Live.Columns, setting.Name)
		if !ok || setting.From != "$file" || setting.Hash != "" {
			continue
		}
		for _, url := range t.URLs {
			terms = append(terms, catalog.Of(alias, column.Name)+" = "+literal(url))
		}
	}
	if len(terms) == 0 {
		return ""
	}
	return "COALESCE(" + strings.Join(terms, " OR ") + ", FALSE)"
}

// filesFill is false for a user's own column that is empty in the shadow, as someone else may be filling it.
func (p *Pair) filesFill(ctx context.Context, name string) (bool, error) {
	if column, _ := catalog.Find(p.Live.Columns, name); column.Origin != catalog.Declared {
		return true, nil
	}
	return p.warehouse.HasValues(ctx, p.Shadow.Name, name)
}
