"""One reader turns every table of mixes and results into records, whichever command is given it.

These are its rules in full. Laboratory sheets, logs and profiles have words of their own, but
follow the same rules for titles, header rows and units.

Files
-----
The reader takes CSV, TSV, xlsx, xls and ods files, Markdown tables, and columns aligned with
spaces. Single spaces will do if every line has as many words. The content decides the kind, and not
the suffix. The separator may be a comma, a semicolon, a tab or a vertical bar. Text may be in
UTF-8, UTF-16, Windows-1252 or GB18030, which includes GBK, and ``--encoding`` names any other.

In a workbook, every visible sheet that holds a table is read, with its hidden rows. A percentage is
read as it is shown. A cell that is merged downwards holds for each of its rows. An error such as
``#REF!`` is refused, and so is an xlsx formula that was never calculated.

A file may have 100 MB, 200 sheets and 20,000,000 cells. It may unpack to 300 MB, and to 200 times
its size. A table may have 1,000,000 rows, 20,000 mixes as columns and 500 headers. An export that
is still as mixlife wrote it has no limit.

Layouts
-------
- Titles, footnotes, totals and repeated headers are passed over. Footnotes, totals, means and the
  statistics beside a mean are listed in a notice.
- A title, or else the sheet's name, may give the unit of the masses, or the property of columns
  that are only ages. It may also give one age, method or CO₂ level for the results that state none.
- Headers may stand on two or three rows. A heading spans the blanks to its right. A row of units,
  ages or specimen numbers belongs to the header.
- Mixes may be columns, with a column of units and with section headings. A column of limits,
  densities, volumes or averages is then left out. In the sheet of a single mix, a remark may name a
  material's kind, and the air may be in litres.
- Ages may be rows and mixes columns, under a title that names the property.
- Control and treated results may stand side by side, with "Control", "Untreated", "Treated" or
  "MICP" in their headers.
- A long table has the columns ``property``, ``value`` and ``unit``. A test standard under
  ``method`` or ``Test`` can stand for the property. Rows of another test, such as tensile strength,
  are listed and passed over.
- Mixes and results may lie in two files, in two sheets, or one table under another. They are joined
  by owner and mix name. A name is refused if it matches no mix or two mixes, or has another w/b. A
  treatment or age given with the mix holds for the results that state none.
- A file that gives more of a mix than its w/b holds mixes of its own, and is not joined, unless
  both files name their sources.
- A source or supplier that is written once is repeated down the blanks. That does not happen if the
  same name stands on two rows running, or if most rows have a name and any name comes twice. Nor
  does it happen in a column called ``source`` that is in a DataFrame, or that stands after the
  mix's name.
- A row that holds only further results continues the mix above. If it has no name, its blank ages,
  CO₂ and other numeric conditions are also those above.

A notice says so if a table gives no composition, or gives no result while some columns are unread.
A file that gives neither is refused.

Headers
-------
A header is a name, a synonym or a usual abbreviation, in any letter case. Its words may be run
together or joined by underscores, as in ``coarseagg``, ``csMPa`` and ``Zementgehalt``.
``seeds/constants/words.toml`` lists the terms of English, German, French, Spanish, Portuguese,
Italian, Dutch, Swedish, Norwegian, Danish, Finnish and Chinese. A header may add these details:

- An age may be written as "28 d", "56-day", "1 yr" or "fc28". For carbonation and surface chloride,
  it is the time of exposure. The "6 h" of a charge and the "24 h" of an absorption are not ages.
- A method, such as "NT Build 492", must be one of that property. Migration, bulk diffusion and
  charge are never pooled.
- A specimen and a count may be written as "150 mm cube" and "n=3".
- A mass of cement may name its type, as in "CEM I 52.5N (kg/m³)" or "Type I/II cement".
- A slurry may give its solids, as in "Microsilica slurry (50 % solids)". Its water is added to the
  mix's, unless that is called free, effective or total.

Two kinds of one material, such as two gravels, are added up. If one of the columns could be the sum
of the others, the reader asks. A mean is preferred to the columns of its specimens, and effective
water to any other water. Two columns of one test are replicates if their headers differ only by a
number or a letter. Otherwise the reader asks.

A strength that is specified is no result. A header with "fck", "f'cr", "design", "nominal",
"required" or "class" is therefore listed and passed over. "f'c" is read as measured, but the reader
asks if another strength of that age stands beside it, or if all its values are round, as 5000 is.

"SCM type" beside "SCM (%)" names the addition row by row, and "Admixture type" names the admixture.
A binder may also be given in words, such as "CEM I + 50 % GGBS". An addition that is named there
without its share is unknown.

A column "SD" or "CoV" belongs to the result before it. A single column "Age" holds for every result
that has no age of its own. If there are several, each belongs to the result that it names or stands
beside.

A column "Specimen" or "Sample" names the specimen, and also names the mix if nothing else does.
Shapes and sizes in it are read as the specimen's shape. "Cast date" and "Test date" are stored with
each result, and together give an age that is not stated. A column called only "Date" is the day of
casting. A column "DOI" is that of the row's source, and is not read for a source whose rows give
several.

Units
-----
- Materials may be in kg/m³, lb/yd³, % of binder, % of cement, "fraction" or "fraction of cement",
  or in kg, g or "parts" of a batch. Percentages that add up to 100 with the water are parts.
- Liquids may also be in L/m³, gal/yd³, fl oz/yd³, fl oz/cwt or mL/100 kg.
- Diffusion may be in m², cm², mm² or in² per second, day or year, with any power of ten.
- Strength may be in MPa, N/mm², psi, ksi or kgf/cm², and resistivity in Ω·m, Ω·cm or kΩ·cm.
- Sorptivity may be in mm/√min, mm/s^0.5, m/√s and the like, with any power of ten. It may also be
  in kg/(m²·h^0.5), where 1 kg/m² is 1 mm of water.
- Time may be in hours, days, weeks, months, years of 365 days, or √d.
- The other units are mm, cm and in; °C and °F; % and ppm; and mg/L and g/L.
- Surface chloride must be in % of concrete. A column in % of binder is named in a notice, and not
  read.

Cells
-----
A cell may give its own age or unit, as in "3.1 (91 d)" or "400 ppm", and that overrides the
header's. A number may be written as 1.96E-11, 3.1×10⁻¹² or 10^7. "2.4*" is 2.4, with its footnote
as a note. The file's other numbers show whether 1,180 has a decimal comma. If they do not, and both
readings are plausible, the cell is refused. "n.r.", "n.d.", "n/a", "TBC" and "?" are unknown.

A date may be written as 2026-01-05, 5 Jan 2026, 05.01.2026 or 2026年1月5日. For 05/01/2026, the
other dates must show whether the day or the month comes first, or the reader asks.

A specimen is a cube, cylinder, prism, beam, core or disc. It may be named in about ten languages,
or by sizes such as 150x150x150, 4x8 in. or Ø100. Any other word refuses a strength, because a cube
is about a fifth stronger than a cylinder.

A carbonation test with no CO₂ has that of its method: 3 % for EN 12390-12, 1 % for EN 13295, 20 %
for GB/T 50082, and that of air for natural carbonation. A depth by EN 12390-12 that has neither an
age nor a time of exposure is read as after 70 days, with a notice.

A remark is kept as text. A notice points out one that names a time other than its results' age.

The reader asks about a word that is nearly one of a column's choices, such as "concerte". A bad
cell in the mix or the test conditions refuses its row. However, a slump, air content, density,
humidity or temperature that is not one number, such as "S3" or "100-150", counts as unknown. Rows
of tests after heating above 200 °C are refused.

A blank or unlisted addition or recycled aggregate is zero if the row gives a w/b, a cement type, or
any mass or share of the binder. Otherwise it is unknown. Every blank is unknown in mixlife's own
tables, which have a column ``reported_value``, or the columns ``key`` and ``place``.

What is worked out
------------------
- Shares are as batched, so the slag inside a CEM III counts as cement in these columns. An addition
  with no column of its own, such as rice husk ash, counts as binder and leaves the listed shares
  short of 100 %.
- Where masses are given, the table's own w/b is kept as ``declared_w_b``. A gap of over 0.02 is
  pointed out.
- A table with no column of cement or binder has no cement if its other masses exceed 2,200 kg/m³.
- A mass of cement beside additions in % could be the cement alone or the whole binder. A stated w/b
  decides, row by row, and otherwise the reader asks. ``cement_kg_m3`` is always the cement alone.
- "w/c" is taken on the whole binder or on the cement alone, as the masses show. If there are
  additions and a mass of cement but none of water, the reader asks. Beside shares alone it is the
  w/b, unless it exceeds 0.8 or rises just as the cement falls.
- An admixture's % is of the binder. Its volume becomes a mass at the density in the table's notes,
  as in "SP density 1.08", or else at 1.08 kg/L.
- Alkali activators are not read, so the w/b of such a mix counts only what its table lists as
  water.
- If a batch is not one cubic metre, or its table has a column of volumes, only its w/b and shares
  are kept.
- Beside recycled aggregate, the coarse aggregate could be the natural part or the total. Its header
  decides if it says "natural" or "total". Otherwise the reader asks, unless only one reading puts
  the total between 650 and 1,400 kg/m³. A recycled mass is taken to stand beside the natural part,
  unless that is impossible. Under the header ``coarse_aggregate_kg_m3``, a recycled share is taken
  out of it in each row where that puts the total nearer to 1,050 kg/m³.
- Lightweight, rubber and recycled fine aggregates are not stored, and leave the total aggregate
  unknown.
- A mix is concrete unless a column of materials says otherwise, or its coarse aggregate is zero.
  With no column of coarse aggregate, it is mortar or paste if the title, or the header of its names
  or results, says so. It is also mortar if it is a batch with sand, or if the rest weighs over
  2,000 kg/m³. A blank under ``coarse_aggregate_kg_m3`` is judged by that weight too.

A mix is refused if a value lies outside its possible range, if its shares add up to over 100 %, or
if a mass contradicts its share.

Missing units and double meanings
---------------------------------
- Masses with no unit take that of the title or of the other masses. Otherwise they are in kg/m³, or
  in lb/yd³ if the mix would weigh over 3,300 kg/m³. The reader asks if they look like ratios to
  cement.
- An addition with no unit is in % if no mass of cement, binder or water is given, and otherwise in
  the cement's unit. The reader asks if it could be either, as when the cement stays the same while
  the addition rises.
- A superplasticizer with no unit takes that of the masses if it is too large to be in %. Otherwise
  the reader asks, as it always does for an air entrainer.
- Shares under "%" are fractions if they add up to 1 with the cement, or if they are those of a
  superplasticizer and reach only 0.03. The reader asks about others that are all below 1 and would
  be plausible as fractions.
- An age or exposure with no unit is in days if a usual test age, such as 28, is among its values.
  Otherwise the reader asks.
- CO₂ with no unit is in %, and slump and spread are in mm. The reader asks if the values are too
  small or too large for that.
- A result with no unit takes that of its title or its fellow columns. Otherwise it has its standard
  unit, unless only m²/s fits, or only psi for values over 1,000. The reader asks if the unit does
  not fit four fifths of the cells. It always asks for a resistivity, a sorptivity or a surface
  chloride that is not under its standard name.
- The reader asks about a stated unit that fits under half of the cells, if another fits nearly all.
- "Age" is the time of exposure if it is the only time beside carbonation depths.
- "FA", "S", "CS", "LP", "T", "Time" and "Filler" take the one meaning that suits their values and
  the other columns. The reader asks if several do.
- "D" and "Diffusion coefficient" are migration or bulk diffusion, by the test method. The reader
  asks if no method is named.
- "Strength" is the concrete's compressive strength, unless its title or a column "Test" names
  another. The reader asks if its values are grades of cement, such as 42.5.
- "Water absorption" is the concrete's. The reader asks if the mixes have recycled or lightweight
  aggregate.
- "SF" is silica fume. The reader asks if it could be steel fibre, because it reaches only 2.5 % or
  stands beside a fibre's length or aspect ratio.
- "Curing time" and "Curing" are the age. The reader asks if it is in hours, or if its text shows
  that some specimens were in acid, salt or fire.

Columns that are not understood
-------------------------------
A header is understood only when all of its words are. "Fly ash (Drax)" therefore gets a question,
with fly ash as the first choice. A header that names something which mixlife does not keep, such as
a density, an oxide, a tensile strength or a fibre, is listed and passed over. So is an unknown
column of text.

The reader asks about an unknown column of numbers if it may be a result, a test's age or part of
the mix. Its unit or its size may rule out that it is part of the mix. Otherwise it is passed over
only if all of these hold:

- The water and the binder are known without it.
- The cement and the additions make up a stated binder total, or give the stated w/b, and would not
  do so with this column added. A w/c does not count, since it says nothing of the additions.
- A cubic metre does not come out much lighter than 2,350 kg without it. Nor is the coarse aggregate
  called natural, with no recycled one beside it.
- It does not look like a share. Levels in % that start at zero look like one, and so do numbers up
  to 100 beside a single mass of cement.

The same mix
------------
Rows are of the same mix when they have the same owner, name and composition. The owner is the
source together with the supplier, which is a column such as "Supplier", "Producer" or "Plant".
Where several files give neither, each file owns its mixes. If two files, sheets or tables each
describe a mix of one name, and only one has results for it, they are two mixes whatever their
source. Slump, spread and density vary from batch to batch, and are no part of a composition.
``screen`` lists a row with no name on its own. The reader asks for the name if rows of ten days or
more are nearly alike, and no column names their mix.

Predictions in a table
----------------------
The CSV of a screening can be read again. Its mixes are read, with the mean results under
``measured_dnssm``, ``charge_passed`` and ``measured_carbonation_mm``, and with a ``strength`` where
``strength_measured`` is true. A notice names the columns that were set aside. A mix that had
several Dnssm results gets none back, and a production mean or characteristic value is not read as a
result.

A training table holds derived and imputed values, so a file of one is refused. Any other table is
taken to hold predictions if it has a range such as ``dnssm_low``, or a column ``basis`` with words
such as "predicted" or "estimated".

Prices, bars and inhibitors
---------------------------
These are read for a screening, and never stored. A price stands under a header such as
``price_per_m3`` or "Price (NOK/m³)". Its currency and volume may stand in the header or the cells,
or the currency in a column ``currency``. A price that names no volume is for a yd³ if the masses
are in lb/yd³, and otherwise for a m³. A cell that is not one price, such as "on request", is
unknown. A row with two currencies, such as $190 under "Price (NOK/m³)", is refused.

The bars stand under ``bar``, "Rebar type" or "Reinforcement". The inhibitor stands under
``inhibitor`` or "Corrosion inhibitor", and may be "none". Its dose may follow in the cell, or stand
under ``inhibitor_l_m3`` or "Inhibitor (L/m³)". A header such as "DCI-S (gal/yd3)" gives both the
kind and the dose.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
