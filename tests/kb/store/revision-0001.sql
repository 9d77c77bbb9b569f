-- A database made by mixlife 0.1.0, at revision 0001, with made-up records: three results, two
-- corrections and an exclusion. The bundled rows (batch 0) are left out, and load on opening.
-- Never edit or remake it: it stands for the files that users hold.
PRAGMA application_id = 1298757708;
BEGIN TRANSACTION;
CREATE TABLE alembic_version (version_num VARCHAR(32) PRIMARY KEY);
INSERT INTO "alembic_version" VALUES('0001');
CREATE TABLE alias (
	"key" VARCHAR COLLATE "NOCASE" NOT NULL,
	source VARCHAR COLLATE "NOCASE" NOT NULL,
	batch INTEGER NOT NULL,
	CONSTRAINT pk_alias PRIMARY KEY ("key"),
	CONSTRAINT fk_alias_source FOREIGN KEY(source) REFERENCES source ("key"),
	CONSTRAINT fk_alias_batch FOREIGN KEY(batch) REFERENCES batch (id)
);
CREATE TABLE batch (
	id INTEGER NOT NULL,
	action VARCHAR NOT NULL,
	description VARCHAR NOT NULL,
	created VARCHAR NOT NULL,
	digest VARCHAR NOT NULL,
	properties VARCHAR NOT NULL,
	CONSTRAINT pk_batch PRIMARY KEY (id)
);
INSERT INTO "batch" VALUES(1,'add','MadeUpLab','2027-01-02T15:02:43+00:00','46476037125a5f4c','dnssm');
INSERT INTO "batch" VALUES(2,'correct','r3ec8cc7455c66e74: made-up typing error','2027-01-02T15:02:43+00:00','817fb8aac23d64c6','dnssm');
INSERT INTO "batch" VALUES(3,'exclude','rc026d6f4a7855333: made-up leaking cell','2027-01-02T15:02:43+00:00','54e86011123ade5b','dnssm');
INSERT INTO "batch" VALUES(4,'correct','paper4-fc: made-up correction of a bundled record','2027-01-02T15:02:43+00:00','7ee7ccac99b538db','strength');
CREATE TABLE correction (
	id INTEGER NOT NULL,
	target VARCHAR NOT NULL,
	"key" VARCHAR NOT NULL,
	field VARCHAR NOT NULL,
	old VARCHAR NOT NULL,
	new VARCHAR NOT NULL,
	reason VARCHAR NOT NULL,
	batch INTEGER NOT NULL,
	CONSTRAINT pk_correction PRIMARY KEY (id),
	CONSTRAINT ck_correction_target CHECK (target = 'source' OR target = 'mix' OR target = 'measurement'),
	CONSTRAINT fk_correction_batch FOREIGN KEY(batch) REFERENCES batch (id)
);
INSERT INTO "correction" VALUES(1,'measurement','r3ec8cc7455c66e74','value','12.31','13.21','made-up typing error',2);
INSERT INTO "correction" VALUES(2,'measurement','rc026d6f4a7855333','excluded','null','"made-up leaking cell"','made-up leaking cell',3);
INSERT INTO "correction" VALUES(3,'measurement','paper4-fc','value','58.2','57.0','made-up correction of a bundled record',4);
CREATE TABLE effect (
	"key" VARCHAR NOT NULL,
	source VARCHAR COLLATE "NOCASE" NOT NULL,
	mix VARCHAR,
	material VARCHAR,
	property VARCHAR NOT NULL,
	treatment VARCHAR,
	application VARCHAR,
	organism VARCHAR,
	cells_per_ml FLOAT,
	age_days FLOAT,
	reduction_low_pct FLOAT NOT NULL,
	reduction_high_pct FLOAT NOT NULL,
	place VARCHAR NOT NULL,
	note VARCHAR,
	collection VARCHAR NOT NULL,
	batch INTEGER NOT NULL,
	CONSTRAINT pk_effect PRIMARY KEY ("key"),
	CONSTRAINT ck_effect_range CHECK (reduction_low_pct <= reduction_high_pct AND reduction_high_pct <= 100),
	CONSTRAINT fk_effect_source FOREIGN KEY(source) REFERENCES source ("key"),
	CONSTRAINT fk_effect_property FOREIGN KEY(property) REFERENCES property (name),
	CONSTRAINT fk_effect_batch FOREIGN KEY(batch) REFERENCES batch (id)
);
CREATE TABLE measurement (
	specimen VARCHAR,
	zone VARCHAR,
	treatment VARCHAR,
	application VARCHAR,
	organism VARCHAR,
	trial VARCHAR,
	age_days FLOAT,
	exposure_days FLOAT,
	co2_pct FLOAT,
	sheltered FLOAT,
	humidity_pct FLOAT,
	temperature_c FLOAT,
	freeze_thaw_cycles FLOAT,
	wet_dry_cycles FLOAT,
	chloride_mg_l FLOAT,
	sulfate_mg_l FLOAT,
	cells_per_ml FLOAT,
	id INTEGER NOT NULL,
	"key" VARCHAR NOT NULL,
	mix_key VARCHAR NOT NULL,
	property VARCHAR NOT NULL,
	value FLOAT NOT NULL,
	qualifier VARCHAR NOT NULL,
	sd FLOAT,
	n INTEGER,
	method VARCHAR NOT NULL,
	reported_value VARCHAR,
	reported_unit VARCHAR,
	place VARCHAR NOT NULL,
	note VARCHAR,
	flags VARCHAR NOT NULL,
	excluded VARCHAR,
	collection VARCHAR NOT NULL,
	batch INTEGER NOT NULL,
	CONSTRAINT pk_measurement PRIMARY KEY (id),
	CONSTRAINT ck_measurement_age_days CHECK (age_days BETWEEN 0 AND 1e+15),
	CONSTRAINT ck_measurement_exposure_days CHECK (exposure_days BETWEEN 0 AND 1e+15),
	CONSTRAINT ck_measurement_co2_pct CHECK (co2_pct BETWEEN 0 AND 100),
	CONSTRAINT ck_measurement_sheltered CHECK (sheltered BETWEEN 0 AND 1),
	CONSTRAINT ck_measurement_humidity_pct CHECK (humidity_pct BETWEEN 0 AND 100),
	CONSTRAINT ck_measurement_temperature_c CHECK (temperature_c BETWEEN -273 AND 1e+15),
	CONSTRAINT ck_measurement_freeze_thaw_cycles CHECK (freeze_thaw_cycles BETWEEN 0 AND 1e+15),
	CONSTRAINT ck_measurement_wet_dry_cycles CHECK (wet_dry_cycles BETWEEN 0 AND 1e+15),
	CONSTRAINT ck_measurement_chloride_mg_l CHECK (chloride_mg_l BETWEEN 0 AND 1e+15),
	CONSTRAINT ck_measurement_sulfate_mg_l CHECK (sulfate_mg_l BETWEEN 0 AND 1e+15),
	CONSTRAINT ck_measurement_cells_per_ml CHECK (cells_per_ml BETWEEN 0 AND 1e+15),
	CONSTRAINT ck_measurement_value CHECK (value BETWEEN 0 AND 1e15),
	CONSTRAINT ck_measurement_scatter CHECK (sd >= 0 AND n >= 1),
	CONSTRAINT ck_measurement_trail CHECK (method <> '' AND place <> ''),
	CONSTRAINT ck_measurement_qualifier CHECK (qualifier = '=' OR qualifier = '<' OR qualifier = '>'),
	CONSTRAINT uq_measurement_key UNIQUE ("key"),
	CONSTRAINT fk_measurement_mix_key FOREIGN KEY(mix_key) REFERENCES mix ("key"),
	CONSTRAINT fk_measurement_property FOREIGN KEY(property) REFERENCES property (name),
	CONSTRAINT fk_measurement_batch FOREIGN KEY(batch) REFERENCES batch (id)
);
INSERT INTO "measurement" VALUES(NULL,NULL,NULL,NULL,NULL,NULL,28.0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,2971,'r5284d1fec2149f50','m7d6bded8267320fa','dnssm',7.77,'=',NULL,NULL,'not reported','7.77','10⁻¹² m²/s','DataFrame, row 0, column dnssm',NULL,'',NULL,'user',1);
INSERT INTO "measurement" VALUES(NULL,NULL,NULL,NULL,NULL,NULL,28.0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,2972,'r3ec8cc7455c66e74','mffaa81aba6ca68e1','dnssm',13.21,'=',NULL,NULL,'not reported','12.31','10⁻¹² m²/s','DataFrame, row 1, column dnssm',NULL,'',NULL,'user',1);
INSERT INTO "measurement" VALUES(NULL,NULL,NULL,NULL,NULL,NULL,28.0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,2973,'rc026d6f4a7855333','m324f84fa22b4c4ad','dnssm',9.9,'=',NULL,NULL,'not reported','9.9','10⁻¹² m²/s','DataFrame, row 2, column dnssm',NULL,'','made-up leaking cell','user',1);
CREATE TABLE mix (
	material VARCHAR,
	cement_type VARCHAR,
	w_b FLOAT,
	binder_kg_m3 FLOAT,
	cement_kg_m3 FLOAT,
	fly_ash_kg_m3 FLOAT,
	slag_kg_m3 FLOAT,
	silica_fume_kg_m3 FLOAT,
	metakaolin_kg_m3 FLOAT,
	limestone_kg_m3 FLOAT,
	natural_pozzolan_kg_m3 FLOAT,
	water_kg_m3 FLOAT,
	superplasticizer_kg_m3 FLOAT,
	air_entrainer_kg_m3 FLOAT,
	fine_aggregate_kg_m3 FLOAT,
	coarse_aggregate_kg_m3 FLOAT,
	recycled_aggregate_kg_m3 FLOAT,
	aggregate_kg_m3 FLOAT,
	cement_pct FLOAT,
	fly_ash_pct FLOAT,
	slag_pct FLOAT,
	silica_fume_pct FLOAT,
	metakaolin_pct FLOAT,
	limestone_pct FLOAT,
	natural_pozzolan_pct FLOAT,
	superplasticizer_pct FLOAT,
	recycled_aggregate_pct FLOAT,
	aggregate_absorption_pct FLOAT,
	air_pct FLOAT,
	air_entrained FLOAT,
	slump_mm FLOAT,
	spread_mm FLOAT,
	fresh_density_kg_m3 FLOAT,
	dry_density_kg_m3 FLOAT,
	"key" VARCHAR NOT NULL,
	source VARCHAR COLLATE "NOCASE" NOT NULL,
	name VARCHAR NOT NULL,
	study VARCHAR,
	declared_w_b FLOAT,
	place VARCHAR,
	note VARCHAR,
	batch INTEGER NOT NULL,
	CONSTRAINT pk_mix PRIMARY KEY ("key"),
	CONSTRAINT ck_mix_w_b CHECK (w_b BETWEEN 0 AND 1e+15),
	CONSTRAINT ck_mix_binder_kg_m3 CHECK (binder_kg_m3 BETWEEN 0 AND 1e+15),
	CONSTRAINT ck_mix_cement_kg_m3 CHECK (cement_kg_m3 BETWEEN 0 AND 1e+15),
	CONSTRAINT ck_mix_fly_ash_kg_m3 CHECK (fly_ash_kg_m3 BETWEEN 0 AND 1e+15),
	CONSTRAINT ck_mix_slag_kg_m3 CHECK (slag_kg_m3 BETWEEN 0 AND 1e+15),
	CONSTRAINT ck_mix_silica_fume_kg_m3 CHECK (silica_fume_kg_m3 BETWEEN 0 AND 1e+15),
	CONSTRAINT ck_mix_metakaolin_kg_m3 CHECK (metakaolin_kg_m3 BETWEEN 0 AND 1e+15),
	CONSTRAINT ck_mix_limestone_kg_m3 CHECK (limestone_kg_m3 BETWEEN 0 AND 1e+15),
	CONSTRAINT ck_mix_natural_pozzolan_kg_m3 CHECK (natural_pozzolan_kg_m3 BETWEEN 0 AND 1e+15),
	CONSTRAINT ck_mix_water_kg_m3 CHECK (water_kg_m3 BETWEEN 0 AND 1e+15),
	CONSTRAINT ck_mix_superplasticizer_kg_m3 CHECK (superplasticizer_kg_m3 BETWEEN 0 AND 1e+15),
	CONSTRAINT ck_mix_air_entrainer_kg_m3 CHECK (air_entrainer_kg_m3 BETWEEN 0 AND 1e+15),
	CONSTRAINT ck_mix_fine_aggregate_kg_m3 CHECK (fine_aggregate_kg_m3 BETWEEN 0 AND 1e+15),
	CONSTRAINT ck_mix_coarse_aggregate_kg_m3 CHECK (coarse_aggregate_kg_m3 BETWEEN 0 AND 1e+15),
	CONSTRAINT ck_mix_recycled_aggregate_kg_m3 CHECK (recycled_aggregate_kg_m3 BETWEEN 0 AND 1e+15),
	CONSTRAINT ck_mix_aggregate_kg_m3 CHECK (aggregate_kg_m3 BETWEEN 0 AND 1e+15),
	CONSTRAINT ck_mix_cement_pct CHECK (cement_pct BETWEEN 0 AND 100),
	CONSTRAINT ck_mix_fly_ash_pct CHECK (fly_ash_pct BETWEEN 0 AND 100),
	CONSTRAINT ck_mix_slag_pct CHECK (slag_pct BETWEEN 0 AND 100),
	CONSTRAINT ck_mix_silica_fume_pct CHECK (silica_fume_pct BETWEEN 0 AND 100),
	CONSTRAINT ck_mix_metakaolin_pct CHECK (metakaolin_pct BETWEEN 0 AND 100),
	CONSTRAINT ck_mix_limestone_pct CHECK (limestone_pct BETWEEN 0 AND 100),
	CONSTRAINT ck_mix_natural_pozzolan_pct CHECK (natural_pozzolan_pct BETWEEN 0 AND 100),
	CONSTRAINT ck_mix_superplasticizer_pct CHECK (superplasticizer_pct BETWEEN 0 AND 100),
	CONSTRAINT ck_mix_recycled_aggregate_pct CHECK (recycled_aggregate_pct BETWEEN 0 AND 100),
	CONSTRAINT ck_mix_aggregate_absorption_pct CHECK (aggregate_absorption_pct BETWEEN 0 AND 100),
	CONSTRAINT ck_mix_air_pct CHECK (air_pct BETWEEN 0 AND 100),
	CONSTRAINT ck_mix_air_entrained CHECK (air_entrained BETWEEN 0 AND 1),
	CONSTRAINT ck_mix_slump_mm CHECK (slump_mm BETWEEN 0 AND 1e+15),
	CONSTRAINT ck_mix_spread_mm CHECK (spread_mm BETWEEN 0 AND 1e+15),
	CONSTRAINT ck_mix_fresh_density_kg_m3 CHECK (fresh_density_kg_m3 BETWEEN 0 AND 1e+15),
	CONSTRAINT ck_mix_dry_density_kg_m3 CHECK (dry_density_kg_m3 BETWEEN 0 AND 1e+15),
	CONSTRAINT ck_mix_not_empty CHECK (w_b > 0 AND water_kg_m3 > 0 AND binder_kg_m3 > 0),
	CONSTRAINT ck_mix_material CHECK (material = 'concrete' OR material = 'mortar' OR material = 'paste'),
	CONSTRAINT fk_mix_source FOREIGN KEY(source) REFERENCES source ("key"),
	CONSTRAINT fk_mix_batch FOREIGN KEY(batch) REFERENCES batch (id)
);
INSERT INTO "mix" VALUES('concrete',NULL,0.41,380.0,228.0,0.0,152.0,0.0,0.0,0.0,0.0,155.8,NULL,NULL,NULL,NULL,0.0,NULL,60.0,0.0,40.0,0.0,0.0,0.0,0.0,NULL,0.0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'m7d6bded8267320fa','MadeUpLab','A',NULL,0.41,'DataFrame, row 0',NULL,1);
INSERT INTO "mix" VALUES('concrete',NULL,0.52,330.0,330.0,0.0,0.0,0.0,0.0,0.0,0.0,171.6,NULL,NULL,NULL,NULL,0.0,NULL,100.0,0.0,0.0,0.0,0.0,0.0,0.0,NULL,0.0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'mffaa81aba6ca68e1','MadeUpLab','B',NULL,0.52,'DataFrame, row 1',NULL,1);
INSERT INTO "mix" VALUES('concrete',NULL,0.45,360.0,270.0,0.0,90.0,0.0,0.0,0.0,0.0,162.0,NULL,NULL,NULL,NULL,0.0,NULL,75.0,0.0,25.0,0.0,0.0,0.0,0.0,NULL,0.0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'m324f84fa22b4c4ad','MadeUpLab','C',NULL,0.45,'DataFrame, row 2',NULL,1);
CREATE TABLE property (
	name VARCHAR NOT NULL,
	label VARCHAR NOT NULL,
	unit VARCHAR NOT NULL,
	CONSTRAINT pk_property PRIMARY KEY (name)
);
INSERT INTO "property" VALUES('dnssm','chloride migration coefficient','10⁻¹² m²/s');
CREATE TABLE source (
	"key" VARCHAR COLLATE "NOCASE" NOT NULL,
	study VARCHAR,
	author VARCHAR,
	year VARCHAR,
	title VARCHAR,
	journal VARCHAR,
	doi VARCHAR,
	bibtex VARCHAR,
	batch INTEGER NOT NULL,
	CONSTRAINT pk_source PRIMARY KEY ("key"),
	CONSTRAINT ck_source_key CHECK (key <> ''),
	CONSTRAINT fk_source_batch FOREIGN KEY(batch) REFERENCES batch (id)
);
INSERT INTO "source" VALUES('MadeUpLab','MadeUpLab',NULL,NULL,NULL,NULL,NULL,NULL,1);
CREATE INDEX ix_correction_key ON correction ("key");
CREATE INDEX ix_source_doi ON source (doi);
CREATE INDEX ix_mix_source ON mix (source);
CREATE INDEX ix_measurement_mix_key ON measurement (mix_key);
CREATE VIEW records AS SELECT m.key AS key, s.key AS source, coalesce(x.study, s.study, s.key) AS study, coalesce(x.study, s.study) IS NOT NULL AS has_study, collection AS collection, m.batch = 0 AS bundled, m.batch AS batch, x.name AS mix, mix_key AS mix_key, property AS property, value AS value, unit AS unit, qualifier AS qualifier, sd AS sd, n AS n, CASE WHEN property = 'dnssm' THEN CASE WHEN qualifier = '>' THEN iif(value >= 15, 'low resistance', NULL) WHEN qualifier = '<' AND value > 2.5 THEN NULL WHEN value <= 2.5 THEN 'extremely high resistance' WHEN value <= 5 THEN 'very high resistance' WHEN value <= 10 THEN 'high resistance' WHEN value <= 15 THEN 'moderate resistance' ELSE 'low resistance' END WHEN property = 'charge_passed' THEN CASE WHEN qualifier = '>' THEN iif(value >= 4000, 'high penetrability', NULL) WHEN qualifier = '<' AND value > 100 THEN NULL WHEN value <= 100 THEN 'negligible penetrability' WHEN value <= 1000 THEN 'very low penetrability' WHEN value <= 2000 THEN 'low penetrability' WHEN value <= 4000 THEN 'moderate penetrability' ELSE 'high penetrability' END END AS class, material AS material, cement_type AS cement_type, w_b AS w_b, binder_kg_m3 AS binder_kg_m3, cement_kg_m3 AS cement_kg_m3, fly_ash_kg_m3 AS fly_ash_kg_m3, slag_kg_m3 AS slag_kg_m3, silica_fume_kg_m3 AS silica_fume_kg_m3, metakaolin_kg_m3 AS metakaolin_kg_m3, limestone_kg_m3 AS limestone_kg_m3, natural_pozzolan_kg_m3 AS natural_pozzolan_kg_m3, water_kg_m3 AS water_kg_m3, superplasticizer_kg_m3 AS superplasticizer_kg_m3, air_entrainer_kg_m3 AS air_entrainer_kg_m3, fine_aggregate_kg_m3 AS fine_aggregate_kg_m3, coarse_aggregate_kg_m3 AS coarse_aggregate_kg_m3, recycled_aggregate_kg_m3 AS recycled_aggregate_kg_m3, aggregate_kg_m3 AS aggregate_kg_m3, cement_pct AS cement_pct, fly_ash_pct AS fly_ash_pct, slag_pct AS slag_pct, silica_fume_pct AS silica_fume_pct, metakaolin_pct AS metakaolin_pct, limestone_pct AS limestone_pct, natural_pozzolan_pct AS natural_pozzolan_pct, superplasticizer_pct AS superplasticizer_pct, recycled_aggregate_pct AS recycled_aggregate_pct, aggregate_absorption_pct AS aggregate_absorption_pct, air_pct AS air_pct, air_entrained AS air_entrained, slump_mm AS slump_mm, spread_mm AS spread_mm, fresh_density_kg_m3 AS fresh_density_kg_m3, dry_density_kg_m3 AS dry_density_kg_m3, declared_w_b AS declared_w_b, method AS method, specimen AS specimen, zone AS zone, treatment AS treatment, application AS application, organism AS organism, trial AS trial, age_days AS age_days, exposure_days AS exposure_days, co2_pct AS co2_pct, sheltered AS sheltered, humidity_pct AS humidity_pct, temperature_c AS temperature_c, freeze_thaw_cycles AS freeze_thaw_cycles, wet_dry_cycles AS wet_dry_cycles, chloride_mg_l AS chloride_mg_l, sulfate_mg_l AS sulfate_mg_l, cells_per_ml AS cells_per_ml, reported_value AS reported_value, reported_unit AS reported_unit, m.place AS place, m.note AS note, flags AS flags, excluded AS excluded, m.id AS id FROM measurement m JOIN mix x ON x.key = m.mix_key JOIN source s ON s.key = x.source JOIN property p ON p.name = m.property;
COMMIT;
