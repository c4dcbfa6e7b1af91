package sofic

import (
	"fmt"
	"iter"
	"math/big"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Polynomial holds integer coefficients from the constant term up, without
// leading zeros. In JSON it is text, such as "x^3 - 2*x - 1".
type Polynomial []*big.Int

func one() Polynomial { return Polynomial{big.NewInt(1)} }

func (p Polynomial) String() string { return write(slices.Backward(p)) }

func write(terms iter.Seq2[int, *big.Int]) string {
	var text strings.Builder
	for power, c := range terms {
		if c.Sign() == 0 {
			continue
		}
		switch {
		case c.Sign() < 0 && text.Len() == 0:
			text.WriteString("-")
		case c.Sign() < 0:
			text.WriteString(" - ")
		case text.Len() > 0:
			text.WriteString(" + ")
		}
		term := new(big.Int).Abs(c).String()
		if power > 0 {
			term = strings.TrimPrefix(term+"*x", "1*")
		}
		if power > 1 {
			term += "^" + strconv.Itoa(power)
		}
		text.WriteString(term)
	}
	if text.Len() == 0 {
		return "0"
	}
	return text.String()
}

// MarshalText writes the polynomial as String does.
func (p Polynomial) MarshalText() ([]byte, error) { return []byte(p.String()), nil }

var termPattern = regexp.MustCompile(`^(-?)(\d*)\*?(x?)(?:\^(\d{1,5}))?$`)

// UnmarshalText reads exactly what MarshalText writes.
func (p *Polynomial) UnmarshalText(text []byte) error {
	var q Polynomial
	for _, term := range strings.Split(strings.ReplaceAll(string(text), " - ", " + -"), " + ") {
		parts := termPattern.FindStringSubmatch(term)
		if parts == nil {
			break
		}
		power, err := strconv.Atoi(parts[4])
		if err != nil {
			power = len(parts[3])
		}
		if parts[2] == "" {
			parts[2] = "1"
		}
		q = append(q, zeros(power+1-len(q))...)
		q[power].SetString(parts[1]+parts[2], 10)
	}
	if q.String() != string(text) {
		return fmt.Errorf("%.40q is not a polynomial written like \"x^3 - 2*x - 1\"", text)
	}
	*p = q.trimmed()
	return nil
}

func (p Polynomial) trimmed() Polynomial {
	for len(p) > 0 && p[len(p)-1].Sign() == 0 {
		p = p[:len(p)-1]
	}
	return p
}

func (p Polynomial) times(q Polynomial) Polynomial {
	product, term := Polynomial(zeros(len(p)+len(q)-1)), new(big.Int)
	for i, a := range p {
		for j, b := range q {
			product[i+j].Add(product[i+j], term.Mul(a, b))
		}
	}
	return product
}

// over divides as power series, where q's constant term is 1, to the given number of terms.
func (p Polynomial) over(q Polynomial, terms int) []*big.Int {
	series, term := zeros(terms), new(big.Int)
	for n, c := range series {
		if n < len(p) {
			c.Set(p[n])
		}
		for k := 1; k <= n && k < len(q); k++ {
			c.Sub(c, term.Mul(q[k], series[n-k]))
		}
	}
	return series
}

// divide returns p/q if that is a polynomial. q's constant term is 1.
func (p Polynomial) divide(q Polynomial) (quotient Polynomial, ok bool) {
	quotient = Polynomial(p.over(q, len(p))).trimmed()
	return quotient, len(quotient)+len(q)-1 == len(p)
}

func (p Polynomial) derivative() Polynomial {
	d := Polynomial(zeros(len(p) - 1))
	for i, c := range d {
		c.Mul(p[i+1], big.NewInt(int64(i+1)))
	}
	return d
}

// gcd is the greatest common divisor, scaled like p to have constant term 1.
// By the method of Char, Geddes and Gonnet, it is read from the digits of the
// gcd of the two values at a large base; a candidate that divides both is right.
func (p Polynomial) gcd(q Polynomial) Polynomial {
	bits := 2
	for _, c := range slices.Concat(p, q) {
		bits = max(bits, c.BitLen()+2)
	}
	for ; ; bits *= 2 {
		base, half := new(big.Int).Lsh(big.NewInt(1), uint(bits)), new(big.Int).Lsh(big.NewInt(1), uint(bits-1))
		var g Polynomial
		content := new(big.Int)
		for rest := new(big.Int).GCD(nil, nil, p.at(base), q.at(base)); rest.Sign() != 0; {
			digit := new(big.Int)
			rest.DivMod(rest.Add(rest, half), base, digit)
			g = append(g, digit.Sub(digit, half))
			content.GCD(nil, nil, content, digit)
		}
		if g[0].CmpAbs(content) != 0 {
			continue
		}
		content.Set(g[0])
		for _, c := range g {
			c.Quo(c, content)
		}
		_, dividesP := p.divide(g)
		if _, dividesQ := q.divide(g); dividesP && dividesQ {
			return g
		}
	}
}

func (p Polynomial) at(x *big.Int) *big.Int {
	value := new(big.Int)
	for _, c := range slices.Backward(p) {
		value.Add(value.Mul(value, x), c)
	}
	return value
}
