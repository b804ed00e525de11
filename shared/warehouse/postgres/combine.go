package postgres

import (
	"context"

	"github.com/penstock/penstock/shared/warehouse/catalog"
	"github.com/penstock/penstock/shared/warehouse/merge"
)

// narrow is Narrow, but sends the winners of many patches itself where it can.
func (m *merger) narrow(ctx context.Context, staged int64, settled bool) (merge.Source, error) {
	left, err := m.BeforeWinners(ctx, staged)
	if err != nil {
		return merge.Source{}, err
	}
	if settled || left < manyRows || m.needsParsing() || !m.CanCombine() {
		return m.PickWinners(ctx, left, settled)
	}
	_, source := m.Reduce(false)
	err = m.Steps.Time(string(merge.PickWinners), func() (int64, error) {
		source.Size, err = m.copyWinners(ctx)
		return source.Size, err
	})
	m.Outcome.Superseded += left - source.Size
	return source, err
}

func (m *merger) copyWinners(ctx context.Context) (int64, error) {
	if err := m.Session.Do(ctx, m.CreateWinners()...); err != nil {
		return 0, err
	}
	rows := &peekCursor{Cursor: m.Combined(m.Refusals.Refused)}
	if err := rows.advance(); err != nil {
		return 0, err
	}
	names := append(m.CombinedNames(), catalog.Names(m.Marks())...)
	return m.send(ctx, copyStatement(m.Winners(), names), m.markedFormat(names), rows, never)
}
