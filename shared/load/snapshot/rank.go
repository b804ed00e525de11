package snapshot

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/penstock/penstock/shared/config"
	"github.com/penstock/penstock/shared/warehouse"
)

const rankTime = "20060102T150405.000000000"

var (
	digits   = regexp.MustCompile(`[0-9]+`)
	yearLast = regexp.MustCompile(`^([0-9]{1,2}[-._ ]?[A-Za-z]{3,9}[-._ ]?|[A-Za-z]{3,9}[-._ ]?[0-9]{1,2}[-._ ]|[0-9]{1,2}[-._ ][0-9]{1,2}[-._ ])(19|20)[0-9]{2}$`)
)

// orderOf fills in the table's `order`.
func orderOf(settings config.Sets, captures map[string]string) (string, error) {
	var pairs []string
	for _, name := range settings.OrderNames() {
		value, captured := captures[name]
		folder, inFolder := folderNamed(captures, name)
		if !captured && !inFolder {
			return "", fmt.Errorf("its name doesn't give the order's {%[1]s}: capture that in `files`, or put it in a folder %[1]s=VALUE", name)
		}
		if !captured {
			value = string(folder.Text)
		}
		pairs = append(pairs, "{"+name+"}", value)
	}
	order := strings.NewReplacer(pairs...).Replace(settings.Order)
	switch {
	case yearLast.MatchString(order):
		return "", errors.New(`its order is a date that ends with the year, and so wouldn't sort: capture its parts, and write order: "{year}-{month}-{day}"`)
	case len(sortable(order))+len(rankTime) >= warehouse.RankBytes:
		return "", errors.New("its order is too long: capture only the date or number in its name")
	}
	return order, nil
}

// sortable is ASCII without spaces, whose bytes sort as the text does if its numbers go by their value.
func sortable(text string) string {
	text = digits.ReplaceAllStringFunc(text, func(number string) string {
		number = strings.TrimLeft(number, "0")
		return fmt.Sprintf("%03d%s", len(number), number)
	})
	var ascii strings.Builder
	for _, b := range []byte(text) {
		if b <= ' ' || b >= '~' {
			fmt.Fprintf(&ascii, "~%02x", b)
		} else {
			ascii.WriteByte(b)
		}
	}
	return ascii.String()
}

// Rank sorts sets by their order, and then by arrival.
func (s *Set) Rank() string { return sortable(s.Order) + " " + s.Arrival.UTC().Format(rankTime) }

// basis changes with the setting, but not with the names of its captures.
func basis(settings config.Sets) string {
	shape := settings.Order
	for _, name := range settings.OrderNames() {
		shape = strings.ReplaceAll(shape, name, "")
	}
	return warehouse.EntryURL("", shape)
}

// CompareFloors is negative if x is the lower. If `order` was changed between them, it goes by arrival.
func CompareFloors(x, y warehouse.Floor) int {
	own, other := x.Rank, y.Rank
	if x.Basis != y.Basis {
		_, own, _ = strings.Cut(own, " ")
		_, other, _ = strings.Cut(other, " ")
	}
	return strings.Compare(own, other)
}

// Floor is the one that the set raises an earlier one to.
func (s *Set) Floor(settings config.Sets, earlier warehouse.Floor) warehouse.Floor {
	at := s.moment().Truncate(time.Microsecond)
	if earlier.Rank != "" && !at.After(earlier.At) {
		at = earlier.At.Add(time.Microsecond)
	}
	return warehouse.Floor{URL: earlier.URL, Rank: s.Rank(), Basis: basis(settings), At: at}
}

// moment is the time that the order spells, from the year down, or else the arrival.
func (s *Set) moment() time.Time {
	const layout = "20060102150405"
	spelt := ""
	for _, number := range digits.FindAllString(s.Order, -1) {
		if len(number) == 1 {
			number = "0" + number
		}
		spelt += number
	}
	if len(spelt) < len("200601") || len(spelt)%2 == 1 || len(spelt) > len(layout) {
		return s.Arrival
	}
	at, err := time.Parse(layout[:len(spelt)], spelt)
	if err != nil || at.Year() < 1970 || at.Year() > 2100 {
		return s.Arrival
	}
	return at
}
