package cellular

import (
	"context"
	"math/big"
	"slices"

	"github.com/orient/orient/sofic"
)

// demand is a local pattern that a template must admit, or must not.
type demand struct {
	pattern pattern
	admit   bool
}

// row is the demand as coefficients of a template, whose sum must be at least 1.
// Any template that meets finitely many demands can be nudged and scaled until it is.
func (d demand) row(inputs int) []int64 {
	y, u := d.pattern.cells(inputs)
	sign := map[bool]int64{true: 1, false: -1}
	row := []int64{sign[d.admit], sign[d.admit == (y == 1)]}
	for _, input := range u {
		row = append(row, sign[d.admit == (y == input)])
	}
	return row
}

// solve returns a template with small integer entries that meets the demands,
// or nil if none can. Only the demands that a trial breaks go into the programme.
func solve(ctx context.Context, inputs int, demands []demand) (template, error) {
	var rows [][]int64
	for {
		t, unit, err := simplex(ctx, rows, inputs+2)
		if t == nil {
			return nil, err
		}
		slack := new(big.Int)
		broken := slices.DeleteFunc(slices.Clone(demands), func(d demand) bool { return d.met(t, inputs, unit, slack) })
		if len(broken) == 0 {
			return t.lowestTerms(), nil
		}
		for i := 0; i < len(broken); i += 1 + len(broken)/(inputs+2) {
			rows = append(rows, broken[i].row(inputs))
		}
	}
}

func (d demand) met(t template, inputs int, unit, slack *big.Int) bool {
	y, u := d.pattern.cells(inputs)
	if t.slack(slack, y, u); !d.admit {
		slack.Neg(slack)
	}
	return slack.Cmp(unit) >= 0
}

func (t template) lowestTerms() template {
	common := new(big.Int)
	for _, x := range t {
		common.GCD(nil, nil, common, x)
	}
	for _, x := range t {
		if x.Sign() != 0 {
			x.Quo(x, common)
		}
	}
	return t
}

// simplex minimises the 1-norm of x subject to row.x >= 1 for every row, and
// returns x times unit, or nil if there is no such x. It solves the dual,
//
//	maximise the sum of v, subject to v >= 0 and -1 <= sum of v_i row_i <= 1,
//
// whose origin is feasible, and which is unbounded just when x cannot exist.
// Pivoting is in integers, with Bland's rule, so it is exact and cannot cycle.
func simplex(ctx context.Context, rows [][]int64, n int) (x template, unit *big.Int, err error) {
	m := len(rows)
	last := m + 2*n
	tableau, basis := make([][]big.Int, 2*n+1), make([]int, 2*n)
	for i := range tableau {
		tableau[i] = make([]big.Int, last+1)
	}
	objective := tableau[2*n]
	for j, row := range rows {
		objective[j].SetInt64(-1)
		for i, c := range row {
			tableau[i][j].SetInt64(c)
			tableau[n+i][j].SetInt64(-c)
		}
	}
	for i := range basis {
		basis[i] = m + i
		tableau[i][m+i].SetInt64(1)
		tableau[i][last].SetInt64(1)
	}
	unit = big.NewInt(1)
	var a, b big.Int
	for {
		column := 0
		for column < last && objective[column].Sign() >= 0 {
			column++
		}
		if column == last {
			break
		}
		pivot := -1
		for i := range basis {
			if tableau[i][column].Sign() <= 0 {
				continue
			}
			if pivot >= 0 {
				order := a.Mul(&tableau[i][last], &tableau[pivot][column]).Cmp(b.Mul(&tableau[pivot][last], &tableau[i][column]))
				if order > 0 || order == 0 && basis[i] > basis[pivot] {
					continue
				}
			}
			pivot = i
		}
		if err := sofic.CheckTime(ctx); err != nil || pivot < 0 {
			return nil, nil, err
		}
		for i, row := range tableau {
			factor := new(big.Int).Set(&row[column])
			for j := 0; i != pivot && j <= last; j++ {
				a.Sub(a.Mul(&row[j], &tableau[pivot][column]), b.Mul(factor, &tableau[pivot][j]))
				row[j].Quo(&a, unit)
			}
		}
		unit.Set(&tableau[pivot][column])
		basis[pivot] = column
	}
	for i := range n {
		x = append(x, new(big.Int).Sub(&objective[m+i], &objective[m+n+i]))
	}
	return x, unit, nil
}
