package workload

import (
	"fmt"
	"strconv"
)

// number reads a content that a numeric workload wrote.
func number(content string) int {
	n, _ := strconv.Atoi(content)
	return n
}

// counter counts orders.
type counter struct{}

func (counter) first(int) string                     { return "0" }
func (counter) next(c string, _ edit) (string, bool) { return strconv.Itoa(number(c) + 1), true }
func (counter) show(c string) string                 { return c }

func (counter) damage(_, _, last string, made []edit) string {
	return fmt.Sprintf("%d orders taken, %s counted", len(made), last)
}

// inventory is a flash sale: one more buyer than there are items.
type inventory struct{}

func (inventory) first(holds int) string { return strconv.Itoa(max(holds-1, 1)) }
func (inventory) show(c string) string   { return c + " left" }

func (inventory) next(c string, _ edit) (string, bool) {
	return strconv.Itoa(number(c) - 1), number(c) > 0
}

func (inventory) damage(_, first, last string, made []edit) string {
	if len(made) > number(first) {
		return fmt.Sprintf("%d sold, %s in stock", len(made), first)
	}
	return fmt.Sprintf("%d sold of %s in stock, yet %s still on offer", len(made), first, last)
}

// transfer moves money into and out of an account.
type transfer struct{}

// amount is the deposit or withdrawal that an edit makes. Deposits are round
// and withdrawals are not, so that a few lost ones do not cancel out.
func amount(e edit) int {
	if e.amount != 0 {
		return e.amount
	}
	if e.version%2 == 0 {
		return -37
	}
	return 50
}

func (transfer) first(int) string     { return "1000" }
func (transfer) show(c string) string { return "$" + c }

func (transfer) next(c string, e edit) (string, bool) {
	return strconv.Itoa(number(c) + amount(e)), true
}

func (transfer) damage(_, first, last string, made []edit) string {
	want := number(first)
	for _, e := range made {
		want += amount(e)
	}
	gap, verb := number(last)-want, "appeared"
	if gap < 0 {
		gap, verb = -gap, "vanished"
	}
	return fmt.Sprintf("$%d %s: the transfers come to $%d, and the balance is $%s", gap, verb, want, last)
}
