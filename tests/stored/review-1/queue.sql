CREATE TABLE review_claims (
    moderator text NOT NULL,
    item bigint NOT NULL,
    until double precision NOT NULL
);
CREATE TABLE review_cursors (
    reader text NOT NULL,
    "position" bigint NOT NULL
);
CREATE TABLE review_items (
    number bigint NOT NULL,
    key bytea NOT NULL,
    queued_at double precision NOT NULL,
    expires_at double precision NOT NULL,
    waiting boolean NOT NULL,
    urgency integer NOT NULL,
    community text NOT NULL,
    labels text NOT NULL,
    overturned text NOT NULL,
    request text,
    padding bytea,
    searched text NOT NULL,
    result text NOT NULL
);
ALTER TABLE ONLY review_items ALTER COLUMN searched SET STATISTICS 0;
ALTER TABLE ONLY review_items ALTER COLUMN result SET STATISTICS 0;
CREATE SEQUENCE review_items_number_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE review_items_number_seq OWNED BY review_items.number;
CREATE TABLE review_log (
    number bigint NOT NULL,
    key bytea NOT NULL,
    digest text NOT NULL,
    source json NOT NULL,
    id json NOT NULL,
    event text NOT NULL,
    at double precision NOT NULL,
    moderator text,
    labels json,
    padding bytea,
    output json,
    note json
);
CREATE SEQUENCE review_log_number_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE review_log_number_seq OWNED BY review_log.number;
CREATE TABLE review_version (
    version_num character varying(32) NOT NULL
);
ALTER TABLE ONLY review_items ALTER COLUMN number SET DEFAULT nextval('review_items_number_seq'::regclass);
ALTER TABLE ONLY review_log ALTER COLUMN number SET DEFAULT nextval('review_log_number_seq'::regclass);
INSERT INTO review_claims VALUES ('bob', 1, 1800000090);
INSERT INTO review_cursors VALUES ('a sink', 2);
INSERT INTO review_items VALUES (1, '\xb641716eeb9f17cd31f94a7f28377267', 1800000000, 1807776000, true, 0, 'garden', ',self_harm,', ',', NULL, NULL, 'help
fern
[self_harm=0.9] i need help', '{"schema_version":1,"source":"forum","id":"help","op":"post","text":"[self_harm=0.9] I need help","author":"fern","community":"Garden","meta":{},"scores":{"toxic":0.0,"severe_toxic":null,"obscene":null,"threat":0.0,"insult":0.0,"identity_hate":null,"sexual":0.0,"self_harm":0.9},"flagged":false,"action":"passed","reason":null,"output":"[self_harm=0.9] I need help","edits":[],"spans":[],"model":"Tagged@1","labels":["self_harm"],"language":"en","review":"self_harm","advice":null}');
INSERT INTO review_items VALUES (2, '\x799bbac633c69a88120d08efecc5fc82', 1800000000, 1807776000, true, 1, 'garden', ',threat,', ',', NULL, NULL, 'threat
fern
[threat=0.9] grüsse 😀', '{"schema_version":1,"source":"forum","id":"threat","op":"post","text":"[threat=0.9] Grüße 😀","author":"fern","community":"Garden","meta":{},"scores":{"toxic":0.0,"severe_toxic":null,"obscene":null,"threat":0.9,"insult":0.0,"identity_hate":null,"sexual":0.0,"self_harm":0.0},"flagged":true,"action":"withheld","reason":"threat","output":null,"edits":[],"spans":[],"model":"Tagged@1","labels":["threat"],"language":"de","review":"withheld","advice":"Please take out anything that could be read as a threat or a wish of harm."}');
INSERT INTO review_items VALUES (3, '\xd3b34bf7de07a8be5fffc5147111c8f4', 1800000000, 1807776000, false, 1, 'garden', ',threat,', ',threat,', NULL, NULL, 'released
fern
[threat=0.9] a lyric', '{"schema_version":1,"source":"forum","id":"released","op":"post","text":"[threat=0.9] a lyric","author":"fern","community":"Garden","meta":{},"scores":{"toxic":0.0,"severe_toxic":null,"obscene":null,"threat":0.9,"insult":0.0,"identity_hate":null,"sexual":0.0,"self_harm":0.0},"flagged":true,"action":"withheld","reason":"threat","output":null,"edits":[],"spans":[],"model":"Tagged@1","labels":["threat"],"language":"en","review":"withheld","advice":"Please take out anything that could be read as a threat or a wish of harm."}');
INSERT INTO review_items VALUES (4, '\x65d9b61492bce89855daf86ef2d3d47e', 1800000000, 1807776000, false, 2, 'garden', ',sexual,', ',sexual,', NULL, NULL, 'edited
fern
[sexual=0.9] a remark', '{"schema_version":1,"source":"forum","id":"edited","op":"post","text":"[sexual=0.9] a remark","author":"fern","community":"Garden","meta":{},"scores":{"toxic":0.0,"severe_toxic":null,"obscene":null,"threat":0.0,"insult":0.0,"identity_hate":null,"sexual":0.9,"self_harm":0.0},"flagged":true,"action":"withheld","reason":"sexual","output":null,"edits":[],"spans":[[1,7]],"model":"Tagged@1","labels":["sexual"],"language":"en","review":"withheld","advice":"Please leave out the sexual remarks."}');
INSERT INTO review_items VALUES (5, '\x61a0ee66257b61582ca9068142460dfa', 1800000000, 1807776000, true, 2, 'garden', ',sexual,', ',', NULL, NULL, 'undone
fern
[sexual=0.9] a joke', '{"schema_version":1,"source":"forum","id":"undone","op":"post","text":"[sexual=0.9] a joke","author":"fern","community":"Garden","meta":{},"scores":{"toxic":0.0,"severe_toxic":null,"obscene":null,"threat":0.0,"insult":0.0,"identity_hate":null,"sexual":0.9,"self_harm":0.0},"flagged":true,"action":"withheld","reason":"sexual","output":null,"edits":[],"spans":[[1,7]],"model":"Tagged@1","labels":["sexual"],"language":"en","review":"withheld","advice":"Please leave out the sexual remarks."}');
INSERT INTO review_items VALUES (8, '\x0ffe16659c1e7b77344e797a82683295', 1800000000, 1807776000, true, 3, 'garden', ',threat,', ',', 'appeal', NULL, 'appealed
fern
[threat=0.9] a quote', '{"schema_version":1,"source":"forum","id":"appealed","op":"post","text":"[threat=0.9] a quote","author":"fern","community":"Garden","meta":{},"scores":{"toxic":0.0,"severe_toxic":null,"obscene":null,"threat":0.9,"insult":0.0,"identity_hate":null,"sexual":0.0,"self_harm":0.0},"flagged":true,"action":"withheld","reason":"threat","output":null,"edits":[],"spans":[],"model":"Tagged@1","labels":["threat"],"language":"en","review":"withheld","advice":"Please take out anything that could be read as a threat or a wish of harm."}');
INSERT INTO review_items VALUES (9, '\x3642877e7f9a258a7200acad9e52a785', 1800000000, 1807776000, true, 4, 'garden', ',toxic,', ',', 'report', NULL, 'reported
fern
fix the damn build.', '{"schema_version":1,"source":"forum","id":"reported","op":"post","text":"Fix the damn build.","author":"fern","community":"Garden","meta":{},"scores":{"toxic":0.99,"severe_toxic":null,"obscene":null,"threat":0.0,"insult":0.0,"identity_hate":null,"sexual":0.0,"self_harm":0.0},"flagged":true,"action":"rewritten","reason":null,"output":"Fix the build.","edits":[{"start":7,"end":12,"replacement":"","rule":"intensifiers.adverb"}],"spans":[[8,12]],"model":"Tagged@1","labels":["toxic"],"language":"en","review":null,"advice":"Your point will come across better without the swearing."}');
INSERT INTO review_log VALUES (1, '\xd3b34bf7de07a8be5fffc5147111c8f4', '7778a14643e469e1f573c2d7e0ff5353', '"forum"', '"released"', 'release', 1800000000, 'ann', NULL, NULL, NULL, NULL);
INSERT INTO review_log VALUES (2, '\x65d9b61492bce89855daf86ef2d3d47e', '04d28169fd7f8515691a11b8ca9fa807', '"forum"', '"edited"', 'edit', 1800000000, 'ann', '["insult"]', NULL, '"a kind remark"', NULL);
INSERT INTO review_log VALUES (3, '\x61a0ee66257b61582ca9068142460dfa', '474ad53d16771cce765d977f644bd034', '"forum"', '"undone"', 'withhold', 1800000000, 'ann', NULL, NULL, NULL, NULL);
INSERT INTO review_log VALUES (4, '\x61a0ee66257b61582ca9068142460dfa', '474ad53d16771cce765d977f644bd034', '"forum"', '"undone"', 'undo', 1800000000, 'ann', NULL, NULL, NULL, NULL);
INSERT INTO review_log VALUES (5, '\x0ffe16659c1e7b77344e797a82683295', 'd71755d824daa4594edf4232a42dac4f', '"forum"', '"appealed"', 'withhold', 1800000000, 'ann', NULL, NULL, NULL, NULL);
INSERT INTO review_log VALUES (7, '\x0ffe16659c1e7b77344e797a82683295', 'd71755d824daa4594edf4232a42dac4f', '"forum"', '"appealed"', 'appeal', 1800000000, NULL, NULL, NULL, NULL, '"It is a quote"');
INSERT INTO review_log VALUES (8, '\x3642877e7f9a258a7200acad9e52a785', 'db1bfc02c5548cace663bb3ae11efc91', '"forum"', '"reported"', 'report', 1800000000, NULL, NULL, NULL, NULL, NULL);
INSERT INTO review_log VALUES (6, '\xa49951e8e322d6504656ab14e19d5f81', 'cdca1702f46879fc2461d56574ea03fc', '"forum"', '"deleted"', 'withhold', 1800000000, 'ann', NULL, NULL, NULL, NULL);
INSERT INTO review_log VALUES (9, '\xa49951e8e322d6504656ab14e19d5f81', 'cdca1702f46879fc2461d56574ea03fc', '"forum"', '"deleted"', 'delete', 1800000000, NULL, NULL, NULL, NULL, NULL);
INSERT INTO review_version VALUES ('1');
SELECT pg_catalog.setval('review_items_number_seq', 9, true);
SELECT pg_catalog.setval('review_log_number_seq', 9, true);
ALTER TABLE ONLY review_claims
    ADD CONSTRAINT review_claims_pkey PRIMARY KEY (moderator);
ALTER TABLE ONLY review_cursors
    ADD CONSTRAINT review_cursors_pkey PRIMARY KEY (reader);
ALTER TABLE ONLY review_items
    ADD CONSTRAINT review_items_pkey PRIMARY KEY (number);
ALTER TABLE ONLY review_log
    ADD CONSTRAINT review_log_pkey PRIMARY KEY (number);
ALTER TABLE ONLY review_version
    ADD CONSTRAINT review_version_pkc PRIMARY KEY (version_num);
CREATE INDEX review_items_by_community ON review_items USING btree (waiting, community, urgency, number);
CREATE INDEX review_items_by_expiry ON review_items USING btree (expires_at);
CREATE UNIQUE INDEX review_items_by_key ON review_items USING btree (key);
CREATE INDEX review_items_by_request ON review_items USING btree (waiting, request, urgency, number);
CREATE INDEX review_items_in_order ON review_items USING btree (waiting, urgency, number, labels, overturned);
CREATE INDEX review_log_by_event ON review_log USING btree (event, at);
CREATE INDEX review_log_by_key ON review_log USING btree (key);
