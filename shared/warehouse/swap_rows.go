package warehouse

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/penstock/penstock/shared/warehouse/catalog"
	"github.com/penstock/penstock/shared/warehouse/session"
)

// survey counts the rows that a swap has to write.
type survey struct{ missing, extra, differing int64 }

// written are the columns by which a swap tells that a row has changed.
func (p *Pair) written() []string {
	if len(p.key) == 0 {
		return p.columns(fromFiles, ranking)
	}
	return p.columns(fromFiles, ranking, defaulted)
}

func (p *Pair) writtenTally() string { return p.tally(p.written(), "", p.Live, p.Shadow) }

func (p *Pair) survey(ctx context.Context) (survey, error) {
	if !p.Live.Exists() {
		return survey{}, nil
	}
	hasRows, err := p.warehouse.HasValues(ctx, p.Live.Name, "")
	if err != nil {
		return survey{}, err
	}
	if !hasRows {
		return p.surveyEmpty(ctx)
	}
	if len(p.key) == 0 {
		counts, err := p.counts(ctx, fmt.Sprintf("SELECT %s, %s FROM %s _d", countWhere("_n1 > _n0"), countWhere("_n0 > _n1"), p.writtenTally()))
		if err != nil {
			return survey{}, err
		}
		return survey{missing: counts[0], extra: counts[1]}, nil
	}
	// Unlike a full join, an inner one can be spread over cores.
	both, err := p.counts(ctx, fmt.Sprintf("SELECT COUNT(*), %s\nFROM %s _l JOIN %s _s ON %s",
		countWhere("NOT "+p.allSame(p.written())), p.live(), p.shadow(), p.matches(p.Shadow, "_s")))
	if err != nil {
		return survey{}, err
	}
	live, built, err := p.sizes(ctx)
	return survey{missing: built - both[0], extra: live - both[0], differing: both[1]}, err
}

// surveyEmpty spares itself the count, as all that matters is whether any row is missing.
func (p *Pair) surveyEmpty(ctx context.Context) (found survey, _ error) {
	p.wasEmpty = true
	hasRows, err := p.warehouse.HasValues(ctx, p.Shadow.Name, "")
	if hasRows {
		found.missing = 1
	}
	return found, err
}

func (p *Pair) sizes(ctx context.Context) (live, built int64, _ error) {
	counts, err := p.counts(ctx, fmt.Sprintf("SELECT (SELECT COUNT(*) FROM %s), (SELECT COUNT(*) FROM %s)", p.live(), p.shadow()))
	if err != nil {
		return 0, 0, err
	}
	return counts[0], counts[1], nil
}

// isSurplus says that a live row without a key has more copies than the shadow has. Where a generated id
// tells the copies apart, the first ones are no surplus.
func (p *Pair) isSurplus(alias string) string {
	for _, name := range p.columns(kept) {
		if column, _ := catalog.Find(p.Live.Columns, name); !p.isHistory && (column.Identity != catalog.NoIdentity || slices.Equal(p.Owner.PrimaryKey, []string{name})) {
			return fmt.Sprintf("%s IN (SELECT _id FROM (SELECT %s AS _id, _d._n1, ROW_NUMBER() OVER (PARTITION BY _d._hash ORDER BY %[2]s) AS _copy\n"+
				"FROM %s _x JOIN %s _d ON _d._hash = %s WHERE _d._n0 > _d._n1) _c WHERE _copy > _n1)",
				catalog.Of(alias, name), catalog.Of("_x", name), p.live(), p.writtenTally(), p.hash(p.Live, "_x", p.written()))
		}
	}
	return fmt.Sprintf("%s IN (SELECT _hash FROM %s _d WHERE _n0 > _n1)", p.hash(p.Live, alias, p.written()), p.writtenTally())
}

// lost says that _l will be deleted, or will change in the columns with some numbers.
func (p *Pair) lost(numbers string) string {
	if len(p.key) == 0 {
		return p.isSurplus("_l")
	}
	var referred []string
	for number := range strings.FieldsSeq(numbers) {
		if at := int(session.Number(number)) - 1; at < len(p.Live.Numbered) && slices.Contains(p.written(), p.Live.Numbered[at]) {
			referred = append(referred, p.Live.Numbered[at])
		}
	}
	return fmt.Sprintf("NOT EXISTS (SELECT 1 FROM %s _s WHERE %s AND %s)", p.shadow(), p.matches(p.Shadow, "_s"), p.allSame(referred))
}

func (p *Pair) sameKey(a, b string, key []string) string {
	terms := make([]string, len(key))
	for i, name := range key {
		terms[i] = catalog.Of(a, name) + " = " + catalog.Of(b, name)
	}
	return strings.Join(terms, " AND ")
}

// deleting has no alias, which Redshift's DELETE doesn't take.
func (p *Pair) deleting() string {
	if len(p.key) == 0 {
		return fmt.Sprintf("DELETE FROM %s WHERE %s", p.live(), p.isSurplus(p.live()))
	}
	return fmt.Sprintf("DELETE FROM %s WHERE NOT EXISTS (SELECT 1 FROM %s _s WHERE %s)", p.live(), p.shadow(), p.sameKey(p.live(), "_s", p.key))
}

// value is a shadow's, for a live column. Their types differ only where no value has decided the shadow's.
func (p *Pair) value(name string) string {
	own, _ := catalog.Find(p.Live.Columns, name)
	if built, _ := catalog.Find(p.Shadow.Columns, name); !isAlike(own, built) {
		return "CAST(NULL AS " + own.TypeName() + ")"
	}
	return catalog.Of("_s", name)
}

// updating is empty where there is nothing to set.
func (p *Pair) updating(stamps map[string]string) string {
	var sets []string
	for _, name := range p.columns(fromFiles, ranking, defaulted, stamped) {
		column, _ := catalog.Find(p.Live.Columns, name)
		value := p.value(name)
		switch {
		case slices.Contains(p.key, name) || column.Identity == catalog.Always:
			continue
		case p.roles[name] == defaulted:
			value = fmt.Sprintf("COALESCE(%s, %s)", value, catalog.Of("_l", name))
		case p.roles[name] == stamped:
			value = stamps[name]
		}
		sets = append(sets, catalog.Quote(name)+" = "+value)
	}
	if len(p.key) == 0 || len(sets) == 0 {
		return ""
	}
	return fmt.Sprintf("UPDATE %s AS _l SET %s\nFROM %s _s\nWHERE %s AND NOT %s", p.live(), strings.Join(sets, ", "), p.shadow(),
		p.matches(p.Shadow, "_s"), p.allSame(p.written()))
}

// inserting numbers new rows from after lastNumber. A history takes what the warehouse generates from its table, _t.
func (p *Pair) inserting(stamps map[string]string, lastNumber int64) string {
	var names, values []string
	ownerKey, joinsOwner, override := p.Owner.Key(), false, ""
	for _, name := range p.columns(fromFiles, ranking, defaulted, kept, numbered, stamped) {
		column, _ := catalog.Find(p.Live.Columns, name)
		value, role := p.value(name), p.roles[name]
		switch {
		case role == fromFiles || role == ranking:
		case role == stamped:
			value = stamps[name]
		case p.isHistory && len(ownerKey) == 0:
		case p.isHistory && role == numbered:
			value, joinsOwner = catalog.Of("_t", name), true
		case p.isHistory:
			value, joinsOwner = fmt.Sprintf("COALESCE(%s, %s)", value, catalog.Of("_t", name)), true
		case role == kept:
			continue
		case role == numbered:
			value = fmt.Sprintf("%d + ROW_NUMBER() OVER (ORDER BY %s)", lastNumber, value)
		case column.Default != "":
			value = fmt.Sprintf("COALESCE(%s, %s)", value, column.Default)
		}
		if column.Identity == catalog.Always {
			override = p.warehouse.Driver.Swapping().Override
		}
		names, values = append(names, name), append(values, value)
	}
	from, where := p.lacking()
	if joinsOwner {
		from += fmt.Sprintf("\nLEFT JOIN %s _t ON %s", catalog.Qualified(p.Owner.Name), p.sameKey("_t", "_s", ownerKey))
	}
	return fmt.Sprintf("INSERT INTO %s (%s)%s\nSELECT %s\nFROM %s\nWHERE %s", p.live(), catalog.List("", names), override, strings.Join(values, ", "), from, where)
}

// lacking selects, as _s, the shadow's rows that the live table doesn't have.
func (p *Pair) lacking() (from, where string) {
	const copyColumn, lackColumn = catalog.OwnPrefix + "copy", catalog.OwnPrefix + "lack"
	switch {
	case !p.Live.Exists() || p.wasEmpty:
		return p.shadow() + " _s", "TRUE"
	case len(p.key) > 0:
		return p.shadow() + " _s", fmt.Sprintf("NOT EXISTS (SELECT 1 FROM %s _l WHERE %s)", p.live(), p.matches(p.Shadow, "_s"))
	}
	from = fmt.Sprintf("(SELECT _x.*, ROW_NUMBER() OVER (PARTITION BY _d._hash) AS %s, _d._n1 - _d._n0 AS %s\nFROM %s _x JOIN %s _d ON _d._hash = %s WHERE _d._n1 > _d._n0) _s",
		copyColumn, lackColumn, p.shadow(), p.writtenTally(), p.hash(p.Shadow, "_x", p.written()))
	return from, copyColumn + " <= " + lackColumn
}

// advancing moves each sequence past the ids that the files brought.
func (p *Pair) advancing() (statements []string) {
	driver := p.warehouse.Driver
	for _, name := range p.columns(fromFiles, defaulted) {
		if column, _ := catalog.Find(p.Live.Columns, name); column.Sequence != "" {
			statements = append(statements, fmt.Sprintf(driver.Swapping().Advance, driver.Literal(column.Sequence), catalog.Quote(name), p.live()))
		}
	}
	return statements
}
