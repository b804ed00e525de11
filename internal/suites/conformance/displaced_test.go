package conformance

import (
	"testing"

	"github.com/penstock/penstock/internal/testkit/rig"
)

func TestAFieldIsNotLostToAColumnOfItsName(t *testing.T) {
	rig.Each(t, func(_ *testing.T, r *rig.Rig) {
		table := r.Table("key: id, columns: {city: {from: a.city}, price: {from: price.amount}}")
		r.Load(table, r.File("a.json", `{"id":1,"city":"old"}`, `{"id":2,"City":"own","a":{"city":"nested"},"price":{"amount":3}}`))
		r.Load(table, r.File("b.json", `{"id":3,"a":{"city":"only"}}`, `{"id":4,"city":"own","a":{"city":"nested"}}`))
		r.Want("SELECT id, city, city_2, price FROM $.t ORDER BY id", "1|old|NULL|NULL", "2|nested|own|3", "3|only|NULL|NULL", "4|nested|own|NULL")
	})
}
