package stage

import (
	"cmp"

	"github.com/penstock/penstock/shared/config"
	"github.com/penstock/penstock/shared/read/envelope"
	"github.com/penstock/penstock/shared/value/coltype"
	"github.com/penstock/penstock/shared/warehouse"
	"github.com/penstock/penstock/shared/warehouse/catalog"
)

// settleKey finds the key, and the mode that follows from it.
func (l *layout) settleKey() error {
	t := &l.table
	l.logsChanges = t.Envelope == config.DMS && t.Mode == config.Append
	changes := envelope.NeedsKey(t.Envelope) && !l.logsChanges && t.Route == nil // each routed table may have its own key
	if changes && (t.Mode == config.Append || t.Mode == config.Insert) {
		return warehouse.Misconfigured("the %s envelope carries updates and deletes, which mode %s can't apply: use upsert", t.Envelope, t.Mode)
	}
	names, mayYetHaveOne := t.Key, false
	if t.Mode == config.Append {
		names = nil
	} else if len(names) == 0 {
		names, mayYetHaveOne = l.impliedKey()
	}
	t.Key = nil
	for _, name := range names {
		c := l.named(name)
		if c.own {
			return warehouse.Misconfigured("the key %s is computed, so no file can supply it: name another `key`", c.Name)
		}
		if c.role == "" {
			c.role, l.key, t.Key = "key", append(l.key, c), append(t.Key, c.Name)
		}
	}
	switch {
	case len(t.Key) == 0:
		return l.withoutKey(changes, mayYetHaveOne)
	case t.Mode == "" && t.Envelope == config.CloudWatch:
		t.Mode = config.Insert
	case t.Mode == "":
		t.Mode = config.Upsert
	}
	return nil
}

// impliedKey is the primary key, unless it is generated and the files lack it, or else the stream's.
func (l *layout) impliedKey() (names []string, mayYetHaveOne bool) {
	usable := len(l.found.PrimaryKey) > 0
	for _, name := range l.found.PrimaryKey {
		c := l.names.exact[name]
		c.wouldKey = !c.own && !l.decided.KeyCarried && (c.Identity != catalog.NoIdentity || c.Default != "" || c.Name == l.table.RowNumber)
		usable, mayYetHaveOne = usable && !c.own && !c.wouldKey, mayYetHaveOne || c.wouldKey
	}
	if usable {
		return l.found.PrimaryKey, false
	}
	l.takesStreamKey = true
	return l.decided.StreamKey, mayYetHaveOne || l.table.Envelope == config.DynamoDB
}

func (l *layout) withoutKey(changes, mayYetHaveOne bool) error {
	t, needs := &l.table, ""
	switch {
	case changes:
		needs = "the " + string(t.Envelope) + " envelope"
	case t.Mode == config.Upsert || t.Mode == config.Insert:
		needs, mayYetHaveOne = "mode "+string(t.Mode), mayYetHaveOne || t.Envelope == config.CloudWatch
	case t.History:
		needs = "history"
	case len(t.Children) > 0:
		needs = "`children`"
	case len(t.DeleteWhen) > 0:
		needs = "delete_when"
	case t.SoftDelete != "" && l.isSnapshot():
		needs = "soft_delete"
	case len(t.Version) > 0 && t.Mode != config.Append:
		needs = "version"
	}
	otherwise := ""
	if changes && t.Envelope == config.DMS {
		otherwise = ", or keep its changes as rows with `mode: append`"
	}
	if needs != "" {
		l.keyless = warehouse.Misconfigured("%s needs a key, and %s has no primary key that the files supply: set `key` (--key)%s", needs, l.found.Name, otherwise)
		if !mayYetHaveOne {
			return l.keyless
		}
	}
	if t.Mode != config.Replace && !l.isSnapshot() {
		t.Mode = config.Append
	}
	t.Version, t.History, t.SoftDelete = nil, false, ""
	return nil
}

func (l *layout) settleVersion() error {
	t := &l.table
	if t.Mode == config.Insert && len(t.DeleteWhen) > 0 {
		return warehouse.Misconfigured("mode insert changes no row, so it can't have delete_when: use upsert")
	}
	names := t.Version
	if len(names) == 0 && (t.Mode == config.Upsert || t.Mode == config.Replace && t.Envelope != "" && len(t.Key) > 0) {
		names = []string{catalog.OrderColumn}
	}
	t.Version = nil
	for _, name := range names {
		c, err := l.versionColumn(name)
		if err != nil {
			return err
		}
		l.version, t.Version = append(l.version, c), append(t.Version, c.Name)
	}
	if l.logsChanges { // whose rows are of little use without their order
		l.orderColumn()
	}
	l.order = l.names.exact[catalog.OrderColumn]
	return nil
}

func (l *layout) orderColumn() *column {
	return l.ownColumn(catalog.OrderColumn, coltype.Type{Kind: coltype.Text, Length: catalog.OrderBytes, InBytes: true})
}

func (l *layout) versionColumn(name string) (*column, error) {
	if name == catalog.OrderColumn {
		return l.orderColumn(), nil
	}
	c := l.named(name)
	if c.own {
		return nil, warehouse.Misconfigured("the version %s is computed, so no file can supply it: name another `version`", c.Name)
	}
	c.role = cmp.Or(c.role, "version")
	return c, nil
}
