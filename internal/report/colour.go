package report

import (
	"fmt"
	"image/color"
	"math"

	"gonum.org/v1/plot/palette"
)

const maxKeys = 24

var (
	ink  = color.NRGBA{0x47, 0x51, 0x60, 0xff}
	rule = color.NRGBA{0xe6, 0xe9, 0xee, 0xff}

	// Okabe and Ito's colours for colour-blind readers, less black and yellow.
	colours = []color.NRGBA{
		{0x00, 0x72, 0xb2, 0xff}, {0xe6, 0x9f, 0x00, 0xff}, {0x00, 0x9e, 0x73, 0xff},
		{0xd5, 0x5e, 0x00, 0xff}, {0xcc, 0x79, 0xa7, 0xff}, {0x56, 0xb4, 0xe9, 0xff},
	}
)

// colour is that of series or class i. Past the fixed ones, hues advance by the golden angle.
func colour(i int) color.NRGBA {
	if i < len(colours) {
		return colours[i]
	}
	_, hue := math.Modf(float64(i) * (math.Phi - 1))
	return color.NRGBAModel.Convert(palette.HSVA{H: hue, S: 0.65, V: 0.5 + 0.17*float64(i%3), A: 1}).(color.NRGBA)
}

func faded(c color.NRGBA, opacity float64) color.NRGBA {
	c.A = uint8(255 * opacity)
	return c
}

func hex(c color.NRGBA) string { return fmt.Sprintf("#%02x%02x%02x", c.R, c.G, c.B) }

type key struct {
	Name   string
	Colour color.NRGBA
}

// legend names the colours in order, passing over those without a name.
func (f *figure) legend(names []string) {
	for i, name := range names[:min(len(names), maxKeys)] {
		if name != "" {
			f.Legend = append(f.Legend, key{name, colour(i)})
		}
	}
	if len(names) > maxKeys {
		f.note("The legend names the first %d of %d colours.", maxKeys, len(names))
	}
}
