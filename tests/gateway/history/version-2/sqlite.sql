BEGIN TRANSACTION;
CREATE TABLE ptc_expiry (horizon_us BIGINT PRIMARY KEY, freed_bytes BIGINT NOT NULL);
INSERT INTO "ptc_expiry" VALUES(0,0);
CREATE TABLE ptc_late_prices (model TEXT PRIMARY KEY, prices TEXT NOT NULL);
INSERT INTO "ptc_late_prices" VALUES('priced-late','{"standard":{"input":3.0,"cache_read":0.4,"cache_write_5m":3.5,"cache_write_1h":7.0,"output":14.0},"long_input":null,"fast":2.0,"us_inference":1.1,"batch":0.5,"web_search":0.01}');
CREATE TABLE ptc_records (
    time_us BIGINT NOT NULL,
    id BIGINT NOT NULL,
    severity BIGINT NOT NULL,
    bytes BIGINT NOT NULL,
    request_id TEXT NOT NULL,
    conversation TEXT NOT NULL,
    detail TEXT NOT NULL,
    PRIMARY KEY (time_us, id)
);
INSERT INTO "ptc_records" VALUES(1798630247259637,5302764243859447450,0,2275,'req_4e9c28447f3c0931','order-7','{"app":"shop","team":"commerce","key":"9b346041bc9a4957","route":"messages","outcome":"ok","status":200,"ms":12,"model":"claude-opus-5-5","stop_reason":"tool_use","charges":[{"tokens":[2364,0,0,0,134],"usd":0.012136}],"tools":[{"name":"query","programmatic":[1,0,0],"estimate":[[0.0,0.0],[2604.67,0.012093333],[-2898.22,-0.013964444],[-2318.5,-0.01037]]}],"container_seconds":300.0,"container_usd":0.0041666667}');
INSERT INTO "ptc_records" VALUES(1798630247278814,-4921166675552589552,0,523,'req_7fbe06aadf4c3dd8','order-7','{"app":"shop","team":"commerce","key":"9b346041bc9a4957","route":"messages","outcome":"ok","status":200,"ms":8,"model":"claude-opus-5-5","stop_reason":"tool_use","unsampled":true,"tools":[{"name":"query","programmatic":[1,1,30032]}],"wait":[9,1000]}');
INSERT INTO "ptc_records" VALUES(1798630247297603,6549917427495675237,0,680,'req_d332879127d656f0','order-7','{"app":"shop","team":"commerce","key":"9b346041bc9a4957","route":"messages","outcome":"ok","status":200,"ms":11,"model":"claude-opus-5-5","stop_reason":"end_turn","charges":[{"tokens":[2498,0,0,0,93],"usd":0.011852}],"tools":[{"name":"query","programmatic":[0,1,30032],"estimate":[[27508.48,0.111495273],[2631.67,0.010526667],[17629.14,0.071292566],[52887.91,0.213777434]]}],"code_runs":1,"wait":[14,1000]}');
INSERT INTO "ptc_records" VALUES(1798630247321502,4432608793078358971,0,2277,'req_80080797f3eeacd6','repaired','{"app":"shop","team":"commerce","key":"c8df51469c308a59","route":"messages","outcome":"ok","status":200,"ms":25,"model":"claude-opus-5-5","stop_reason":"tool_use","charges":[{"tokens":[2364,0,0,0,134],"usd":0.012136}],"tools":[{"name":"query","programmatic":[1,0,0],"estimate":[[0.0,0.0],[2604.67,0.012093333],[-2898.22,-0.013964444],[-2318.5,-0.01037]]}],"container_seconds":300.0,"container_usd":0.0041666667}');
INSERT INTO "ptc_records" VALUES(1798630247353668,7276754185873906107,1,1573,'req_78ff2631666c454e','repaired','{"app":"shop","team":"commerce","key":"c8df51469c308a59","route":"messages","outcome":"ok","status":200,"ms":6,"model":"claude-opus-5-5","stop_reason":"end_turn","findings":[{"rule":"container-missing","action":"repair","count":1}],"charges":[{"tokens":[2498,0,0,0,93],"usd":0.011852}],"tools":[{"name":"query","programmatic":[0,1,2006],"estimate":[[1015.15,0.004791273],[2631.67,0.010526667],[-2216.86,-0.008479434],[-943.88,-0.002662636]]}],"code_runs":1,"wait":[9,1000]}');
INSERT INTO "ptc_records" VALUES(1798630247364349,6408658499758363997,0,2221,'req_802df9e88b54e51a','loses','{"app":"tiny","key":"9b346041bc9a4957","route":"messages","outcome":"ok","status":200,"ms":9,"model":"claude-opus-5-5","stop_reason":"tool_use","charges":[{"tokens":[2367,0,0,0,134],"usd":0.012148}],"tools":[{"name":"query","programmatic":[20,0,0],"estimate":[[0.0,0.0],[2604.67,0.012093333],[-2898.22,-0.013964444],[-2318.5,-0.01037]]}],"container_seconds":300.0,"container_usd":0.0041666667}');
INSERT INTO "ptc_records" VALUES(1798630247376948,-2432356961570167887,0,652,'req_485fdd5a1e4fd6c6','loses','{"app":"tiny","key":"9b346041bc9a4957","route":"messages","outcome":"ok","status":200,"ms":15,"model":"claude-opus-5-5","stop_reason":"end_turn","charges":[{"tokens":[2501,0,0,0,93],"usd":0.011864}],"tools":[{"name":"query","programmatic":[0,20,40],"estimate":[[2080.0,0.022933333],[2631.67,0.010526667],[-1874.22,0.000263111],[1185.25,0.026998778]]}],"code_runs":1,"wait":[6,1000]}');
INSERT INTO "ptc_records" VALUES(1798630247402152,-7112726089925357533,0,2079,'req_800d3f6d29a2fb1c','direct','{"app":"batch","key":"9b346041bc9a4957","route":"messages","outcome":"ok","status":200,"ms":8,"model":"claude-opus-5-5","stop_reason":"tool_use","charges":[{"tokens":[60,0,0,0,780],"usd":0.01584}],"tools":[{"name":"export","direct":[20,0,0]}]}');
INSERT INTO "ptc_records" VALUES(1798630247421639,-1338904751918232057,0,590,'req_39888b6f1129ff52','direct','{"app":"batch","key":"9b346041bc9a4957","route":"messages","outcome":"ok","status":200,"ms":25,"model":"claude-opus-5-5","stop_reason":"end_turn","charges":[{"tokens":[71040,0,0,0,21],"usd":0.28458}],"tools":[{"name":"export","direct":[0,20,180800],"obstacles":[true,true,true],"direct_input":[82421.82,0.329687273]}]}');
INSERT INTO "ptc_records" VALUES(1798630247454888,-6023780538147590819,2,2175,'req_ptcgw_6cef82a1ac673b8412cd2d5d','broken','{"app":"broken","key":"9b346041bc9a4957","route":"messages","outcome":"refused","status":400,"ms":1,"model":"claude-opus-5-5","error_type":"invalid_request_error","findings":[{"rule":"forced-tool","action":"deny","pointer":"/tool_choice/name","count":1}],"forced_tool":"query"}');
INSERT INTO "ptc_records" VALUES(1798630247459583,2014546717485887849,2,3170,'req_089fbea0922edbcd','watched','{"app":"watched","key":"9b346041bc9a4957","route":"messages","outcome":"ok","status":200,"ms":4,"model":"claude-opus-5-5","stop_reason":"tool_use","findings":[{"rule":"forced-tool","action":"warn","would":"deny","pointer":"/tool_choice/name","count":1}],"charges":[{"tokens":[2364,0,0,0,134],"usd":0.012136}],"tools":[{"name":"query","programmatic":[1,0,0],"estimate":[[0.0,0.0],[2604.67,0.012093333],[-2898.22,-0.013964444],[-2318.5,-0.01037]]}],"container_seconds":300.0,"container_usd":0.0041666667,"forced_tool":"query"}');
INSERT INTO "ptc_records" VALUES(1798630247468785,-9076878870052204155,0,6948,'req_456cc360e2bd9427','priced-late','{"app":"lab","key":"9b346041bc9a4957","route":"messages","outcome":"ok","status":200,"ms":5,"model":"priced-late","stop_reason":"tool_use","charges":[{"tokens":[2364,0,0,0,134]}],"unpriced":true,"largest_prompt":2364,"tools":[{"name":"query","programmatic":[1,0,0],"estimate":[[0.0,0.0],[2591.05,0.0],[-2898.22,0.0],[-2308.29,0.0]],"factors":[[0.0,2500.0,-2750.0,-2250.0],[0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0],[0.0,91.053,-148.222,-58.289]]}],"container_seconds":300.0,"container_usd":0.0041666667}');
INSERT INTO "ptc_records" VALUES(1798630247476797,-7990448015906421294,0,781,'req_2b37f62f7bc65185','priced-late','{"app":"lab","key":"9b346041bc9a4957","route":"messages","outcome":"ok","status":200,"ms":6,"model":"priced-late","stop_reason":"end_turn","charges":[{"tokens":[2498,0,0,0,93]}],"unpriced":true,"largest_prompt":5761,"tools":[{"name":"query","programmatic":[0,1,9040],"estimate":[[3329.52,0.0],[2614.84,0.0],[-481.08,0.0],[3331.77,0.0]],"factors":[[3285.045,2614.838,-504.438,3262.215],[0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0],[44.474,0.0,23.355,69.556]]}],"code_runs":1,"wait":[5,1000]}');
INSERT INTO "ptc_records" VALUES(1798630247486186,132406146303393506,0,6967,'req_9563a284a11f87af','never-priced','{"app":"lab","key":"9b346041bc9a4957","route":"messages","outcome":"ok","status":200,"ms":5,"model":"never-priced","stop_reason":"tool_use","charges":[{"tokens":[2364,0,0,0,134]}],"unpriced":true,"largest_prompt":2364,"tools":[{"name":"query","programmatic":[1,0,0],"estimate":[[0.0,0.0],[2591.05,0.0],[-2898.22,0.0],[-2308.29,0.0]],"factors":[[0.0,2500.0,-2750.0,-2250.0],[0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0],[0.0,91.053,-148.222,-58.289]]}],"container_seconds":300.0,"container_usd":0.0041666667}');
INSERT INTO "ptc_records" VALUES(1798630247494138,-5572100464318350125,0,784,'req_8c8086b5e9a7615f','never-priced','{"app":"lab","key":"9b346041bc9a4957","route":"messages","outcome":"ok","status":200,"ms":5,"model":"never-priced","stop_reason":"end_turn","charges":[{"tokens":[2498,0,0,0,93]}],"unpriced":true,"largest_prompt":5761,"tools":[{"name":"query","programmatic":[0,1,9040],"estimate":[[3329.52,0.0],[2614.84,0.0],[-481.08,0.0],[3331.77,0.0]],"factors":[[3285.045,2614.838,-504.438,3262.215],[0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0],[44.474,0.0,23.355,69.556]]}],"code_runs":1,"wait":[5,1000]}');
INSERT INTO "ptc_records" VALUES(1798630248463545,282910598725230002,2,1837,'','watched','{"app":"watched","outcome":"missed_deadline","tools":[{"name":"query","overdue":1}],"cause":"no_results"}');
INSERT INTO "ptc_records" VALUES(1798630247503466,2383796696412581444,0,2280,'req_dfb7880e478a07ab','trial-0','{"app":"tried","key":"9b346041bc9a4957","route":"messages","outcome":"ok","status":200,"ms":2020,"model":"claude-opus-5-5","stop_reason":"tool_use","charges":[{"tokens":[2364,0,0,0,134],"usd":0.012136}],"tools":[{"name":"query","programmatic":[1,0,0],"estimate":[[0.0,0.0],[2604.67,0.012093333],[-2898.22,-0.013964444],[-2318.5,-0.01037]]}],"container_seconds":300.0,"container_usd":0.0041666667,"trial":"t","arm":"programmatic","changed":true}');
INSERT INTO "ptc_records" VALUES(1798630249529212,-8519665272808679984,1,1590,'req_814ce72b1d73523b','trial-0','{"app":"tried","key":"9b346041bc9a4957","route":"messages","outcome":"ok","status":200,"ms":17,"model":"claude-opus-5-5","stop_reason":"end_turn","findings":[{"rule":"container-missing","action":"repair","count":1}],"charges":[{"tokens":[2498,0,0,0,93],"usd":0.011852}],"tools":[{"name":"query","programmatic":[0,1,2006],"estimate":[[1015.15,0.004791273],[2631.67,0.010526667],[-2216.86,-0.008479434],[-943.88,-0.002662636]]}],"code_runs":1,"wait":[13,1000],"trial":"t","arm":"programmatic","changed":true}');
INSERT INTO "ptc_records" VALUES(1798630249550785,5012263722460085190,0,542,'req_ba494016fa166765','trial-1','{"app":"tried","key":"9b346041bc9a4957","route":"messages","outcome":"ok","status":200,"ms":20,"model":"claude-opus-5-5","stop_reason":"tool_use","charges":[{"tokens":[55,0,0,0,41],"usd":0.00104}],"tools":[{"name":"query","direct":[1,0,0]}],"trial":"t","arm":"direct"}');
INSERT INTO "ptc_records" VALUES(1798630249574030,-3317945795538428014,0,582,'req_16d6ced4e39c6269','trial-1','{"app":"tried","key":"9b346041bc9a4957","route":"messages","outcome":"ok","status":200,"ms":9,"model":"claude-opus-5-5","stop_reason":"end_turn","charges":[{"tokens":[893,0,0,0,21],"usd":0.003992}],"tools":[{"name":"query","direct":[0,1,2006],"direct_input":[923.82,0.003695273]}],"trial":"t","arm":"direct"}');
INSERT INTO "ptc_records" VALUES(1798630249587677,-2736012712203832667,0,542,'req_21c6bb73a263d3c8','trial-2','{"app":"tried","key":"9b346041bc9a4957","route":"messages","outcome":"ok","status":200,"ms":13,"model":"claude-opus-5-5","stop_reason":"tool_use","charges":[{"tokens":[55,0,0,0,41],"usd":0.00104}],"tools":[{"name":"query","direct":[1,0,0]}],"trial":"t","arm":"direct"}');
INSERT INTO "ptc_records" VALUES(1798630249603196,7145695252203600108,0,583,'req_788a1f4de60c1458','trial-2','{"app":"tried","key":"9b346041bc9a4957","route":"messages","outcome":"ok","status":200,"ms":11,"model":"claude-opus-5-5","stop_reason":"end_turn","charges":[{"tokens":[893,0,0,0,21],"usd":0.003992}],"tools":[{"name":"query","direct":[0,1,2006],"direct_input":[923.82,0.003695273]}],"trial":"t","arm":"direct"}');
INSERT INTO "ptc_records" VALUES(1798630249618217,6378220261321411968,0,542,'req_03fd46ed5848f898','trial-3','{"app":"tried","key":"9b346041bc9a4957","route":"messages","outcome":"ok","status":200,"ms":10,"model":"claude-opus-5-5","stop_reason":"tool_use","charges":[{"tokens":[55,0,0,0,41],"usd":0.00104}],"tools":[{"name":"query","direct":[1,0,0]}],"trial":"t","arm":"direct"}');
INSERT INTO "ptc_records" VALUES(1798630249632278,4099750465840096691,0,583,'req_73672bd2ecb9886e','trial-3','{"app":"tried","key":"9b346041bc9a4957","route":"messages","outcome":"ok","status":200,"ms":16,"model":"claude-opus-5-5","stop_reason":"end_turn","charges":[{"tokens":[893,0,0,0,21],"usd":0.003992}],"tools":[{"name":"query","direct":[0,1,2006],"direct_input":[923.82,0.003695273]}],"trial":"t","arm":"direct"}');
INSERT INTO "ptc_records" VALUES(1798630249653410,6245339373161287348,0,716,'req_4c2052043d33fdd1','trial-4','{"app":"tried","key":"9b346041bc9a4957","route":"messages","outcome":"ok","status":200,"ms":22,"model":"claude-opus-5-5","stop_reason":"tool_use","charges":[{"tokens":[2364,0,0,0,134],"usd":0.012136}],"tools":[{"name":"query","programmatic":[1,0,0],"estimate":[[0.0,0.0],[2604.67,0.012093333],[-2898.22,-0.013964444],[-2318.5,-0.01037]]}],"container_seconds":300.0,"container_usd":0.0041666667,"trial":"t","arm":"programmatic","changed":true}');
INSERT INTO "ptc_records" VALUES(1798630249679974,2921568487562081460,1,780,'req_359ceb8d776f10d1','trial-4','{"app":"tried","key":"9b346041bc9a4957","route":"messages","outcome":"ok","status":200,"ms":21,"model":"claude-opus-5-5","stop_reason":"end_turn","findings":[{"rule":"container-missing","action":"repair","count":1}],"charges":[{"tokens":[2498,0,0,0,93],"usd":0.011852}],"tools":[{"name":"query","programmatic":[0,1,2006],"estimate":[[1015.15,0.004791273],[2631.67,0.010526667],[-2216.86,-0.008479434],[-943.88,-0.002662636]]}],"code_runs":1,"wait":[21,1000],"trial":"t","arm":"programmatic","changed":true}');
INSERT INTO "ptc_records" VALUES(1798630249705326,-3843390588499857251,0,542,'req_ccaa64b2796cc897','trial-5','{"app":"tried","key":"9b346041bc9a4957","route":"messages","outcome":"ok","status":200,"ms":15,"model":"claude-opus-5-5","stop_reason":"tool_use","charges":[{"tokens":[55,0,0,0,41],"usd":0.00104}],"tools":[{"name":"query","direct":[1,0,0]}],"trial":"t","arm":"direct"}');
INSERT INTO "ptc_records" VALUES(1798630249723749,-8602016875742976091,0,583,'req_caacceecea407e42','trial-5','{"app":"tried","key":"9b346041bc9a4957","route":"messages","outcome":"ok","status":200,"ms":13,"model":"claude-opus-5-5","stop_reason":"end_turn","charges":[{"tokens":[893,0,0,0,21],"usd":0.003992}],"tools":[{"name":"query","direct":[0,1,2006],"direct_input":[923.82,0.003695273]}],"trial":"t","arm":"direct"}');
INSERT INTO "ptc_records" VALUES(1798630249743683,8064919981878968498,0,688,'req_0321770113da17aa','abandoned','{"app":"shop","team":"commerce","key":"9b346041bc9a4957","route":"messages","outcome":"ok","status":200,"ms":7,"model":"claude-opus-5-5","stop_reason":"tool_use","charges":[{"tokens":[2364,0,0,0,134],"usd":0.012136}],"tools":[{"name":"query","programmatic":[1,0,0],"estimate":[[0.0,0.0],[2604.67,0.012093333],[-2898.22,-0.013964444],[-2318.5,-0.01037]]}],"container_seconds":300.0,"container_usd":0.0041666667}');
INSERT INTO "ptc_records" VALUES(1798630249926170,-297275503490337984,0,3059,'req_ptcgw_551aafe8fbdfdd812e087340','varied','{"app":"chat","key":"9b346041bc9a4957","route":"messages","outcome":"ok","status":200,"ms":5,"model":"claude-opus-5-5","stop_reason":"end_turn","charges":[{"tokens":[1000,3000,400,500,200],"web_searches":2,"usd":0.0346,"terms":5},{"model":"claude-haiku-4-5","tokens":[700,0,0,0,30],"usd":0.000425,"terms":4}],"tools":[{"name":"(no call)","estimate":[[0.0,0.0],[2500.0,0.0005],[-2750.0,-0.00055],[-2250.0,-0.00045]]}]}');
INSERT INTO "ptc_records" VALUES(1798630249944112,6517259216356105957,0,1345,'req_ptcgw_551aafe85a71f4ba340bdee5','varied','{"app":"chat","key":"9b346041bc9a4957","route":"messages","outcome":"cut","status":200,"ms":6,"model":"claude-opus-5-5","partial":true,"charges":[{"tokens":[10,0,0,0,1],"usd":0.00006}],"unreported":[[300.0,0.006],[400.0,0.008],[533.33,0.010666667]],"unused_tools":true}');
INSERT INTO "ptc_records" VALUES(1798630249951988,2752945459830073809,0,1153,'req_ptcgw_551aafe826346d4f5b3229d1','','{"app":"chat","key":"9b346041bc9a4957","route":"other","outcome":"ok","status":200,"ms":1,"unmetered":"chat_completions"}');
CREATE TABLE ptc_schema (version BIGINT PRIMARY KEY);
INSERT INTO "ptc_schema" VALUES(2);
CREATE TABLE ptc_totals (
    hours BIGINT NOT NULL,
    start_us BIGINT NOT NULL,
    app TEXT NOT NULL,
    team TEXT NOT NULL,
    fingerprint TEXT NOT NULL,
    model TEXT NOT NULL,
    outcome TEXT NOT NULL,
    tool TEXT NOT NULL,
    rule TEXT NOT NULL,
    requests DOUBLE PRECISION NOT NULL,
    messages_requests DOUBLE PRECISION NOT NULL,
    refused_requests DOUBLE PRECISION NOT NULL,
    unmetered_requests DOUBLE PRECISION NOT NULL,
    billed_responses DOUBLE PRECISION NOT NULL,
    unsampled_responses DOUBLE PRECISION NOT NULL,
    uncached_input_tokens DOUBLE PRECISION NOT NULL,
    cache_read_tokens DOUBLE PRECISION NOT NULL,
    cache_write_5m_tokens DOUBLE PRECISION NOT NULL,
    cache_write_1h_tokens DOUBLE PRECISION NOT NULL,
    output_tokens DOUBLE PRECISION NOT NULL,
    web_searches DOUBLE PRECISION NOT NULL,
    billed_usd DOUBLE PRECISION NOT NULL,
    unpriced_tokens DOUBLE PRECISION NOT NULL,
    estimated_responses DOUBLE PRECISION NOT NULL,
    estimated_unpriced_responses DOUBLE PRECISION NOT NULL,
    estimated_unreported_tokens DOUBLE PRECISION NOT NULL,
    estimated_unreported_tokens_low DOUBLE PRECISION NOT NULL,
    estimated_unreported_tokens_high DOUBLE PRECISION NOT NULL,
    estimated_unreported_usd DOUBLE PRECISION NOT NULL,
    estimated_unreported_usd_low DOUBLE PRECISION NOT NULL,
    estimated_unreported_usd_high DOUBLE PRECISION NOT NULL,
    estimated_unreported_unpriced_tokens DOUBLE PRECISION NOT NULL,
    estimated_container_seconds DOUBLE PRECISION NOT NULL,
    estimated_container_usd DOUBLE PRECISION NOT NULL,
    dropped_records DOUBLE PRECISION NOT NULL,
    tool_requests DOUBLE PRECISION NOT NULL,
    tool_estimated_responses DOUBLE PRECISION NOT NULL,
    tool_estimated_unpriced_responses DOUBLE PRECISION NOT NULL,
    programmatic_calls DOUBLE PRECISION NOT NULL,
    programmatic_results DOUBLE PRECISION NOT NULL,
    programmatic_result_bytes DOUBLE PRECISION NOT NULL,
    results_near_deadline DOUBLE PRECISION NOT NULL,
    overdue_calls DOUBLE PRECISION NOT NULL,
    direct_calls DOUBLE PRECISION NOT NULL,
    direct_results DOUBLE PRECISION NOT NULL,
    direct_result_bytes DOUBLE PRECISION NOT NULL,
    strict_requests DOUBLE PRECISION NOT NULL,
    recursive_schema_requests DOUBLE PRECISION NOT NULL,
    non_text_requests DOUBLE PRECISION NOT NULL,
    estimated_avoided_tokens DOUBLE PRECISION NOT NULL,
    estimated_avoided_usd DOUBLE PRECISION NOT NULL,
    estimated_overhead_tokens DOUBLE PRECISION NOT NULL,
    estimated_overhead_usd DOUBLE PRECISION NOT NULL,
    estimated_net_tokens_low DOUBLE PRECISION NOT NULL,
    estimated_net_tokens_high DOUBLE PRECISION NOT NULL,
    estimated_net_usd_low DOUBLE PRECISION NOT NULL,
    estimated_net_usd_high DOUBLE PRECISION NOT NULL,
    estimated_direct_input_tokens DOUBLE PRECISION NOT NULL,
    estimated_direct_input_usd DOUBLE PRECISION NOT NULL,
    direct_input_responses DOUBLE PRECISION NOT NULL,
    denied DOUBLE PRECISION NOT NULL,
    repaired DOUBLE PRECISION NOT NULL,
    warned DOUBLE PRECISION NOT NULL,
    would_deny DOUBLE PRECISION NOT NULL,
    would_repair DOUBLE PRECISION NOT NULL,
    PRIMARY KEY (hours, start_us, app, team, fingerprint, model, outcome, tool, rule)
);
INSERT INTO "ptc_totals" VALUES(1,1798628400000000,'batch','','9b346041bc9a4957','claude-opus-5-5','ok','','',2.0,2.0,0.0,0.0,2.0,0.0,71100.0,0.0,0.0,0.0,801.0,0.0,0.30042,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0);
INSERT INTO "ptc_totals" VALUES(1,1798628400000000,'batch','','9b346041bc9a4957','claude-opus-5-5','ok','export','',0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,2.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,20.0,20.0,180800.0,1.0,1.0,1.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,82421.82,0.329687273,1.0,0.0,0.0,0.0,0.0,0.0);
INSERT INTO "ptc_totals" VALUES(1,1798628400000000,'broken','','9b346041bc9a4957','claude-opus-5-5','refused','','',1.0,1.0,1.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0);
INSERT INTO "ptc_totals" VALUES(1,1798628400000000,'broken','','9b346041bc9a4957','claude-opus-5-5','refused','','forced-tool',0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,1.0,0.0,0.0,0.0,0.0);
INSERT INTO "ptc_totals" VALUES(1,1798628400000000,'lab','','9b346041bc9a4957','never-priced','ok','','',2.0,2.0,0.0,0.0,2.0,0.0,4862.0,0.0,0.0,0.0,227.0,0.0,0.0,5089.0,2.0,2.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,300.0,0.0041666667,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0);
INSERT INTO "ptc_totals" VALUES(1,1798628400000000,'lab','','9b346041bc9a4957','never-priced','ok','query','',0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,2.0,2.0,2.0,1.0,1.0,9040.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,3329.52,0.0,5205.89,0.0,-3.37929999999999972721e+03,1023.48,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0);
INSERT INTO "ptc_totals" VALUES(1,1798628400000000,'lab','','9b346041bc9a4957','priced-late','ok','','',2.0,2.0,0.0,0.0,2.0,0.0,4862.0,0.0,0.0,0.0,227.0,0.0,0.017764,0.0,2.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,300.0,0.0041666667,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0);
INSERT INTO "ptc_totals" VALUES(1,1798628400000000,'lab','','9b346041bc9a4957','priced-late','ok','query','',0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,2.0,2.0,0.0,1.0,1.0,9040.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,3329.52,0.010477771,5205.89,0.016619256,-3.37929999999999972721e+03,1023.48,-0.011511452,3.19438300000000029166e-03,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0);
INSERT INTO "ptc_totals" VALUES(1,1798628400000000,'shop','commerce','9b346041bc9a4957','claude-opus-5-5','ok','','',4.0,4.0,0.0,0.0,3.0,1.0,7226.0,0.0,0.0,0.0,361.0,0.0,3.61239999999999963908e-02,0.0,3.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,600.0,0.0083333334,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0);
INSERT INTO "ptc_totals" VALUES(1,1798628400000000,'shop','commerce','9b346041bc9a4957','claude-opus-5-5','ok','query','',0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,4.0,3.0,0.0,3.0,2.0,60064.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,27508.48,0.111495273,7841.01,0.034713333,11832.7,48250.91,0.043363678,0.193037434,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0);
INSERT INTO "ptc_totals" VALUES(1,1798628400000000,'shop','commerce','c8df51469c308a59','claude-opus-5-5','ok','','',2.0,2.0,0.0,0.0,2.0,0.0,4862.0,0.0,0.0,0.0,227.0,0.0,0.023988,0.0,2.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,300.0,0.0041666667,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0);
INSERT INTO "ptc_totals" VALUES(1,1798628400000000,'shop','commerce','c8df51469c308a59','claude-opus-5-5','ok','','container-missing',0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,1.0,0.0,0.0,0.0);
INSERT INTO "ptc_totals" VALUES(1,1798628400000000,'shop','commerce','c8df51469c308a59','claude-opus-5-5','ok','query','',0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,2.0,2.0,0.0,1.0,1.0,2006.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,1015.15,0.004791273,5236.34,0.02262,-5115.08,-3262.38,-0.022443878,-0.013032636,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0);
INSERT INTO "ptc_totals" VALUES(1,1798628400000000,'tiny','','9b346041bc9a4957','claude-opus-5-5','ok','','',2.0,2.0,0.0,0.0,2.0,0.0,4868.0,0.0,0.0,0.0,227.0,0.0,0.024012,0.0,2.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,300.0,0.0041666667,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0);
INSERT INTO "ptc_totals" VALUES(1,1798628400000000,'tiny','','9b346041bc9a4957','claude-opus-5-5','ok','query','',0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,2.0,2.0,0.0,20.0,20.0,40.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,2080.0,0.022933333,5236.34,0.02262,-4772.44,-1133.25,-0.013701333,0.016628778,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0);
INSERT INTO "ptc_totals" VALUES(1,1798628400000000,'watched','','9b346041bc9a4957','claude-opus-5-5','ok','','',1.0,1.0,0.0,0.0,1.0,0.0,2364.0,0.0,0.0,0.0,134.0,0.0,0.012136,0.0,1.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,300.0,0.0041666667,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0);
INSERT INTO "ptc_totals" VALUES(1,1798628400000000,'watched','','9b346041bc9a4957','claude-opus-5-5','ok','','forced-tool',0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,1.0,1.0,0.0);
INSERT INTO "ptc_totals" VALUES(1,1798628400000000,'watched','','9b346041bc9a4957','claude-opus-5-5','ok','query','',0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,1.0,1.0,0.0,1.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,2604.67,0.012093333,-2898.22,-2318.5,-0.013964444,-0.01037,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0);
INSERT INTO "ptc_totals" VALUES(24,1798588800000000,'batch','','9b346041bc9a4957','claude-opus-5-5','ok','','',2.0,2.0,0.0,0.0,2.0,0.0,71100.0,0.0,0.0,0.0,801.0,0.0,0.30042,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0);
INSERT INTO "ptc_totals" VALUES(24,1798588800000000,'batch','','9b346041bc9a4957','claude-opus-5-5','ok','export','',0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,2.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,20.0,20.0,180800.0,1.0,1.0,1.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,82421.82,0.329687273,1.0,0.0,0.0,0.0,0.0,0.0);
INSERT INTO "ptc_totals" VALUES(24,1798588800000000,'broken','','9b346041bc9a4957','claude-opus-5-5','refused','','',1.0,1.0,1.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0);
INSERT INTO "ptc_totals" VALUES(24,1798588800000000,'broken','','9b346041bc9a4957','claude-opus-5-5','refused','','forced-tool',0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,1.0,0.0,0.0,0.0,0.0);
INSERT INTO "ptc_totals" VALUES(24,1798588800000000,'lab','','9b346041bc9a4957','never-priced','ok','','',2.0,2.0,0.0,0.0,2.0,0.0,4862.0,0.0,0.0,0.0,227.0,0.0,0.0,5089.0,2.0,2.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,300.0,0.0041666667,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0);
INSERT INTO "ptc_totals" VALUES(24,1798588800000000,'lab','','9b346041bc9a4957','never-priced','ok','query','',0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,2.0,2.0,2.0,1.0,1.0,9040.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,3329.52,0.0,5205.89,0.0,-3.37929999999999972721e+03,1023.48,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0);
INSERT INTO "ptc_totals" VALUES(24,1798588800000000,'lab','','9b346041bc9a4957','priced-late','ok','','',2.0,2.0,0.0,0.0,2.0,0.0,4862.0,0.0,0.0,0.0,227.0,0.0,0.017764,0.0,2.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,300.0,0.0041666667,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0);
INSERT INTO "ptc_totals" VALUES(24,1798588800000000,'lab','','9b346041bc9a4957','priced-late','ok','query','',0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,2.0,2.0,0.0,1.0,1.0,9040.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,3329.52,0.010477771,5205.89,0.016619256,-3.37929999999999972721e+03,1023.48,-0.011511452,3.19438300000000029166e-03,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0);
INSERT INTO "ptc_totals" VALUES(24,1798588800000000,'shop','commerce','9b346041bc9a4957','claude-opus-5-5','ok','','',4.0,4.0,0.0,0.0,3.0,1.0,7226.0,0.0,0.0,0.0,361.0,0.0,3.61239999999999963908e-02,0.0,3.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,600.0,0.0083333334,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0);
INSERT INTO "ptc_totals" VALUES(24,1798588800000000,'shop','commerce','9b346041bc9a4957','claude-opus-5-5','ok','query','',0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,4.0,3.0,0.0,3.0,2.0,60064.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,27508.48,0.111495273,7841.01,0.034713333,11832.7,48250.91,0.043363678,0.193037434,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0);
INSERT INTO "ptc_totals" VALUES(24,1798588800000000,'shop','commerce','c8df51469c308a59','claude-opus-5-5','ok','','',2.0,2.0,0.0,0.0,2.0,0.0,4862.0,0.0,0.0,0.0,227.0,0.0,0.023988,0.0,2.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,300.0,0.0041666667,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0);
INSERT INTO "ptc_totals" VALUES(24,1798588800000000,'shop','commerce','c8df51469c308a59','claude-opus-5-5','ok','','container-missing',0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,1.0,0.0,0.0,0.0);
INSERT INTO "ptc_totals" VALUES(24,1798588800000000,'shop','commerce','c8df51469c308a59','claude-opus-5-5','ok','query','',0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,2.0,2.0,0.0,1.0,1.0,2006.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,1015.15,0.004791273,5236.34,0.02262,-5115.08,-3262.38,-0.022443878,-0.013032636,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0);
INSERT INTO "ptc_totals" VALUES(24,1798588800000000,'tiny','','9b346041bc9a4957','claude-opus-5-5','ok','','',2.0,2.0,0.0,0.0,2.0,0.0,4868.0,0.0,0.0,0.0,227.0,0.0,0.024012,0.0,2.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,300.0,0.0041666667,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0);
INSERT INTO "ptc_totals" VALUES(24,1798588800000000,'tiny','','9b346041bc9a4957','claude-opus-5-5','ok','query','',0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,2.0,2.0,0.0,20.0,20.0,40.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,2080.0,0.022933333,5236.34,0.02262,-4772.44,-1133.25,-0.013701333,0.016628778,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0);
INSERT INTO "ptc_totals" VALUES(24,1798588800000000,'watched','','9b346041bc9a4957','claude-opus-5-5','ok','','',1.0,1.0,0.0,0.0,1.0,0.0,2364.0,0.0,0.0,0.0,134.0,0.0,0.012136,0.0,1.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,300.0,0.0041666667,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0);
INSERT INTO "ptc_totals" VALUES(24,1798588800000000,'watched','','9b346041bc9a4957','claude-opus-5-5','ok','','forced-tool',0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,1.0,1.0,0.0);
INSERT INTO "ptc_totals" VALUES(24,1798588800000000,'watched','','9b346041bc9a4957','claude-opus-5-5','ok','query','',0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,1.0,1.0,0.0,1.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,2604.67,0.012093333,-2898.22,-2318.5,-0.013964444,-0.01037,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0);
INSERT INTO "ptc_totals" VALUES(1,1798628400000000,'watched','','','','missed_deadline','','',0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0);
INSERT INTO "ptc_totals" VALUES(1,1798628400000000,'watched','','','','missed_deadline','query','',0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,1.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0);
INSERT INTO "ptc_totals" VALUES(24,1798588800000000,'watched','','','','missed_deadline','','',0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0);
INSERT INTO "ptc_totals" VALUES(24,1798588800000000,'watched','','','','missed_deadline','query','',0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,1.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0);
INSERT INTO "ptc_totals" VALUES(1,1798628400000000,'tried','','9b346041bc9a4957','claude-opus-5-5','ok','','',12.0,12.0,0.0,0.0,12.0,0.0,13516.0,0.0,0.0,0.0,702.0,0.0,0.068104,0.0,4.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,600.0,0.0083333334,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0);
INSERT INTO "ptc_totals" VALUES(1,1798628400000000,'tried','','9b346041bc9a4957','claude-opus-5-5','ok','','container-missing',0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,2.0,0.0,0.0,0.0);
INSERT INTO "ptc_totals" VALUES(1,1798628400000000,'tried','','9b346041bc9a4957','claude-opus-5-5','ok','query','',0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,12.0,4.0,0.0,2.0,2.0,4012.0,0.0,0.0,4.0,4.0,8024.0,0.0,0.0,0.0,2030.3,0.009582546,10472.68,0.04524,-10230.16,-6524.76,-0.044887756,-0.026065272,3695.28,0.014781092,4.0,0.0,0.0,0.0,0.0,0.0);
INSERT INTO "ptc_totals" VALUES(24,1798588800000000,'tried','','9b346041bc9a4957','claude-opus-5-5','ok','','',12.0,12.0,0.0,0.0,12.0,0.0,13516.0,0.0,0.0,0.0,702.0,0.0,0.068104,0.0,4.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,600.0,0.0083333334,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0);
INSERT INTO "ptc_totals" VALUES(24,1798588800000000,'tried','','9b346041bc9a4957','claude-opus-5-5','ok','','container-missing',0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,2.0,0.0,0.0,0.0);
INSERT INTO "ptc_totals" VALUES(24,1798588800000000,'tried','','9b346041bc9a4957','claude-opus-5-5','ok','query','',0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,12.0,4.0,0.0,2.0,2.0,4012.0,0.0,0.0,4.0,4.0,8024.0,0.0,0.0,0.0,2030.3,0.009582546,10472.68,0.04524,-10230.16,-6524.76,-0.044887756,-0.026065272,3695.28,0.014781092,4.0,0.0,0.0,0.0,0.0,0.0);
INSERT INTO "ptc_totals" VALUES(1,1798628400000000,'chat','','9b346041bc9a4957','','ok','','',1.0,0.0,0.0,1.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0);
INSERT INTO "ptc_totals" VALUES(1,1798628400000000,'chat','','9b346041bc9a4957','claude-haiku-4-5','ok','','',0.0,0.0,0.0,0.0,0.0,0.0,700.0,0.0,0.0,0.0,30.0,0.0,0.000425,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0);
INSERT INTO "ptc_totals" VALUES(1,1798628400000000,'chat','','9b346041bc9a4957','claude-opus-5-5','cut','','',1.0,1.0,0.0,0.0,1.0,0.0,10.0,0.0,0.0,0.0,1.0,0.0,6.0e-05,0.0,0.0,0.0,400.0,300.0,533.33,0.008,0.006,0.010666667,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0);
INSERT INTO "ptc_totals" VALUES(1,1798628400000000,'chat','','9b346041bc9a4957','claude-opus-5-5','ok','','',1.0,1.0,0.0,0.0,1.0,0.0,1000.0,3000.0,400.0,500.0,200.0,2.0,0.0346,0.0,1.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0);
INSERT INTO "ptc_totals" VALUES(1,1798628400000000,'chat','','9b346041bc9a4957','claude-opus-5-5','ok','(no call)','',0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,1.0,1.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,2500.0,0.0005,-2750.0,-2250.0,-0.00055,-0.00045,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0);
INSERT INTO "ptc_totals" VALUES(24,1798588800000000,'chat','','9b346041bc9a4957','','ok','','',1.0,0.0,0.0,1.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0);
INSERT INTO "ptc_totals" VALUES(24,1798588800000000,'chat','','9b346041bc9a4957','claude-haiku-4-5','ok','','',0.0,0.0,0.0,0.0,0.0,0.0,700.0,0.0,0.0,0.0,30.0,0.0,0.000425,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0);
INSERT INTO "ptc_totals" VALUES(24,1798588800000000,'chat','','9b346041bc9a4957','claude-opus-5-5','cut','','',1.0,1.0,0.0,0.0,1.0,0.0,10.0,0.0,0.0,0.0,1.0,0.0,6.0e-05,0.0,0.0,0.0,400.0,300.0,533.33,0.008,0.006,0.010666667,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0);
INSERT INTO "ptc_totals" VALUES(24,1798588800000000,'chat','','9b346041bc9a4957','claude-opus-5-5','ok','','',1.0,1.0,0.0,0.0,1.0,0.0,1000.0,3000.0,400.0,500.0,200.0,2.0,0.0346,0.0,1.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0);
INSERT INTO "ptc_totals" VALUES(24,1798588800000000,'chat','','9b346041bc9a4957','claude-opus-5-5','ok','(no call)','',0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,1.0,1.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,2500.0,0.0005,-2750.0,-2250.0,-0.00055,-0.00045,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0);
CREATE TABLE ptc_trial_marks (mark TEXT PRIMARY KEY, member BIGINT NOT NULL, time_us BIGINT NOT NULL);
INSERT INTO "ptc_trial_marks" VALUES('70ed4abbc0f77c78a0b7196222b7a84e',-6865991197623080882,1798630247513847);
INSERT INTO "ptc_trial_marks" VALUES('5155c32e8bcba0b29d0bbfe75ec83108',-6865991197623080882,1798630249545602);
INSERT INTO "ptc_trial_marks" VALUES('e9ad90844a37d47fbfa8b856b5a6cd61',-4636253133823619743,1798630249554634);
INSERT INTO "ptc_trial_marks" VALUES('082282a896648940026befe73bac10a2',-4636253133823619743,1798630249582490);
INSERT INTO "ptc_trial_marks" VALUES('ec80c304bb39720a16e3862b7257c163',1649309409707802979,1798630249589988);
INSERT INTO "ptc_trial_marks" VALUES('03854edb6bf2738e22024e1674368d26',1649309409707802979,1798630249613481);
INSERT INTO "ptc_trial_marks" VALUES('9e6c60d4150ed6075f4cffc7b2f69a1a',6867144764999244314,1798630249620594);
INSERT INTO "ptc_trial_marks" VALUES('dd6bbd727174952830cd1e409d5d9fc3',6867144764999244314,1798630249646641);
INSERT INTO "ptc_trial_marks" VALUES('34d05d7b7b3d91751aebdb7450d794ab',1939885357132125355,1798630249657501);
INSERT INTO "ptc_trial_marks" VALUES('7fd08722e43a5e5ae4a5d54528f57779',1939885357132125355,1798630249699061);
INSERT INTO "ptc_trial_marks" VALUES('8043574ac7c5bb90375b9a5860cabfe0',3988951599338405856,1798630249707645);
INSERT INTO "ptc_trial_marks" VALUES('262c1147ac07c31263dc86a93ede5aee',3988951599338405856,1798630249736749);
CREATE TABLE ptc_trial_members (
    id BIGINT PRIMARY KEY,
    trial BIGINT NOT NULL,
    arm TEXT NOT NULL,
    share DOUBLE PRECISION NOT NULL,
    drops_code_tool BIGINT NOT NULL,
    joined_us BIGINT NOT NULL,
    last_us BIGINT NOT NULL,
    open_until_us BIGINT NOT NULL,
    ending TEXT NOT NULL,
    conversation TEXT NOT NULL,
    requests DOUBLE PRECISION NOT NULL,
    billed_usd DOUBLE PRECISION NOT NULL,
    tokens DOUBLE PRECISION NOT NULL,
    unpriced_tokens DOUBLE PRECISION NOT NULL,
    unmetered_requests DOUBLE PRECISION NOT NULL,
    bad_requests DOUBLE PRECISION NOT NULL,
    damaged_histories DOUBLE PRECISION NOT NULL,
    timeouts DOUBLE PRECISION NOT NULL,
    estimated_container_seconds DOUBLE PRECISION NOT NULL,
    estimated_container_usd DOUBLE PRECISION NOT NULL,
    estimated_net_usd DOUBLE PRECISION NOT NULL,
    estimated_net_usd_low DOUBLE PRECISION NOT NULL,
    estimated_net_usd_high DOUBLE PRECISION NOT NULL,
    estimated_net_tokens DOUBLE PRECISION NOT NULL,
    estimated_net_tokens_low DOUBLE PRECISION NOT NULL,
    estimated_net_tokens_high DOUBLE PRECISION NOT NULL
);
INSERT INTO "ptc_trial_members" VALUES(-6865991197623080882,-1198021664043782630,'programmatic',0.5,0,1798630249509888,1798630249546212,0,'finished','trial-0',2.0,0.023988,5089.0,0.0,0.0,0.0,0.0,0.0,300.0,0.0041666667,-0.017828727,-0.022443878,-0.013032636,-4.22119000000000050946e+03,-5115.08,-3262.38);
INSERT INTO "ptc_trial_members" VALUES(-4636253133823619743,-1198021664043782630,'direct',0.5,0,1798630249554489,1798630249583030,0,'finished','trial-1',2.0,0.005032,1010.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0);
INSERT INTO "ptc_trial_members" VALUES(1649309409707802979,-1198021664043782630,'direct',0.5,0,1798630249589903,1798630249614196,0,'finished','trial-2',2.0,0.005032,1010.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0);
INSERT INTO "ptc_trial_members" VALUES(6867144764999244314,-1198021664043782630,'direct',0.5,0,1798630249620509,1798630249648278,0,'finished','trial-3',2.0,0.005032,1010.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0);
INSERT INTO "ptc_trial_members" VALUES(1939885357132125355,-1198021664043782630,'programmatic',0.5,0,1798630249657385,1798630249700974,0,'finished','trial-4',2.0,0.023988,5089.0,0.0,0.0,0.0,0.0,0.0,300.0,0.0041666667,-0.017828727,-0.022443878,-0.013032636,-4.22119000000000050946e+03,-5115.08,-3262.38);
INSERT INTO "ptc_trial_members" VALUES(3988951599338405856,-1198021664043782630,'direct',0.5,0,1798630249707542,1798630249736749,0,'finished','trial-5',2.0,0.005032,1010.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0);
CREATE TABLE ptc_trial_savings (
    trial BIGINT NOT NULL,
    figure TEXT NOT NULL,
    low DOUBLE PRECISION NOT NULL,
    central DOUBLE PRECISION NOT NULL,
    high DOUBLE PRECISION NOT NULL,
    PRIMARY KEY (trial, figure)
);
INSERT INTO "ptc_trial_savings" VALUES(-1198021664043782630,'estimated_saving_usd',-0.022443878,-0.017828727,-0.013032636);
CREATE TABLE ptc_trials (
    id BIGINT PRIMARY KEY,
    app TEXT NOT NULL,
    name TEXT NOT NULL,
    changed_arm TEXT NOT NULL,
    -- A JSON array.
    tools TEXT NOT NULL,
    started_us BIGINT NOT NULL,
    -- 0 and empty, unless the guard has stopped it.
    stopped_us BIGINT NOT NULL DEFAULT 0,
    stopped_for TEXT NOT NULL DEFAULT '',
    -- These and ptc_trial_savings are worked out by a gateway, for the views.
    verdict TEXT NOT NULL DEFAULT 'too_early',
    published_us BIGINT NOT NULL DEFAULT 0
);
INSERT INTO "ptc_trials" VALUES(-1198021664043782630,'tried','t','programmatic','["query"]',1798630247509880,0,'','too_early',1798630250242172);
CREATE TABLE ptc_unpriced (
    hours BIGINT NOT NULL,
    start_us BIGINT NOT NULL,
    app TEXT NOT NULL,
    team TEXT NOT NULL,
    fingerprint TEXT NOT NULL,
    model TEXT NOT NULL,
    outcome TEXT NOT NULL,
    tool TEXT NOT NULL,
    rule TEXT NOT NULL,
    terms BIGINT NOT NULL,
    prompt_above BIGINT NOT NULL,
    prompt_up_to BIGINT NOT NULL,
    rate TEXT NOT NULL,
    requests DOUBLE PRECISION NOT NULL,
    messages_requests DOUBLE PRECISION NOT NULL,
    refused_requests DOUBLE PRECISION NOT NULL,
    unmetered_requests DOUBLE PRECISION NOT NULL,
    billed_responses DOUBLE PRECISION NOT NULL,
    unsampled_responses DOUBLE PRECISION NOT NULL,
    uncached_input_tokens DOUBLE PRECISION NOT NULL,
    cache_read_tokens DOUBLE PRECISION NOT NULL,
    cache_write_5m_tokens DOUBLE PRECISION NOT NULL,
    cache_write_1h_tokens DOUBLE PRECISION NOT NULL,
    output_tokens DOUBLE PRECISION NOT NULL,
    web_searches DOUBLE PRECISION NOT NULL,
    billed_usd DOUBLE PRECISION NOT NULL,
    unpriced_tokens DOUBLE PRECISION NOT NULL,
    estimated_responses DOUBLE PRECISION NOT NULL,
    estimated_unpriced_responses DOUBLE PRECISION NOT NULL,
    estimated_unreported_tokens DOUBLE PRECISION NOT NULL,
    estimated_unreported_tokens_low DOUBLE PRECISION NOT NULL,
    estimated_unreported_tokens_high DOUBLE PRECISION NOT NULL,
    estimated_unreported_usd DOUBLE PRECISION NOT NULL,
    estimated_unreported_usd_low DOUBLE PRECISION NOT NULL,
    estimated_unreported_usd_high DOUBLE PRECISION NOT NULL,
    estimated_unreported_unpriced_tokens DOUBLE PRECISION NOT NULL,
    estimated_container_seconds DOUBLE PRECISION NOT NULL,
    estimated_container_usd DOUBLE PRECISION NOT NULL,
    dropped_records DOUBLE PRECISION NOT NULL,
    tool_requests DOUBLE PRECISION NOT NULL,
    tool_estimated_responses DOUBLE PRECISION NOT NULL,
    tool_estimated_unpriced_responses DOUBLE PRECISION NOT NULL,
    programmatic_calls DOUBLE PRECISION NOT NULL,
    programmatic_results DOUBLE PRECISION NOT NULL,
    programmatic_result_bytes DOUBLE PRECISION NOT NULL,
    results_near_deadline DOUBLE PRECISION NOT NULL,
    overdue_calls DOUBLE PRECISION NOT NULL,
    direct_calls DOUBLE PRECISION NOT NULL,
    direct_results DOUBLE PRECISION NOT NULL,
    direct_result_bytes DOUBLE PRECISION NOT NULL,
    strict_requests DOUBLE PRECISION NOT NULL,
    recursive_schema_requests DOUBLE PRECISION NOT NULL,
    non_text_requests DOUBLE PRECISION NOT NULL,
    estimated_avoided_tokens DOUBLE PRECISION NOT NULL,
    estimated_avoided_usd DOUBLE PRECISION NOT NULL,
    estimated_overhead_tokens DOUBLE PRECISION NOT NULL,
    estimated_overhead_usd DOUBLE PRECISION NOT NULL,
    estimated_net_tokens_low DOUBLE PRECISION NOT NULL,
    estimated_net_tokens_high DOUBLE PRECISION NOT NULL,
    estimated_net_usd_low DOUBLE PRECISION NOT NULL,
    estimated_net_usd_high DOUBLE PRECISION NOT NULL,
    estimated_direct_input_tokens DOUBLE PRECISION NOT NULL,
    estimated_direct_input_usd DOUBLE PRECISION NOT NULL,
    direct_input_responses DOUBLE PRECISION NOT NULL,
    denied DOUBLE PRECISION NOT NULL,
    repaired DOUBLE PRECISION NOT NULL,
    warned DOUBLE PRECISION NOT NULL,
    would_deny DOUBLE PRECISION NOT NULL,
    would_repair DOUBLE PRECISION NOT NULL,
    PRIMARY KEY (
        hours, start_us, app, team, fingerprint, model, outcome, tool, rule, terms, prompt_above, prompt_up_to, rate
    )
);
INSERT INTO "ptc_unpriced" VALUES(1,1798628400000000,'lab','','9b346041bc9a4957','never-priced','ok','','',0,0,50000,'input',0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,4862.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0);
INSERT INTO "ptc_unpriced" VALUES(1,1798628400000000,'lab','','9b346041bc9a4957','never-priced','ok','','',0,0,50000,'output',0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,227.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0);
INSERT INTO "ptc_unpriced" VALUES(1,1798628400000000,'lab','','9b346041bc9a4957','never-priced','ok','','',0,0,50000,'one',0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,-5089.0,0.0,-2.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0);
INSERT INTO "ptc_unpriced" VALUES(1,1798628400000000,'lab','','9b346041bc9a4957','never-priced','ok','query','',0,0,50000,'input',0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,3285.045,0.0,5114.838,0.0,0.0,-3254.438,1.01221500000000014555e+03,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0);
INSERT INTO "ptc_unpriced" VALUES(1,1798628400000000,'lab','','9b346041bc9a4957','never-priced','ok','query','',0,0,50000,'output',0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,44.474,0.0,91.053,0.0,0.0,-124.867,1.12669999999999959072e+01,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0);
INSERT INTO "ptc_unpriced" VALUES(1,1798628400000000,'lab','','9b346041bc9a4957','never-priced','ok','query','',0,0,50000,'one',0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,-2.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0);
INSERT INTO "ptc_unpriced" VALUES(24,1798588800000000,'lab','','9b346041bc9a4957','never-priced','ok','','',0,0,50000,'input',0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,4862.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0);
INSERT INTO "ptc_unpriced" VALUES(24,1798588800000000,'lab','','9b346041bc9a4957','never-priced','ok','','',0,0,50000,'output',0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,227.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0);
INSERT INTO "ptc_unpriced" VALUES(24,1798588800000000,'lab','','9b346041bc9a4957','never-priced','ok','','',0,0,50000,'one',0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,-5089.0,0.0,-2.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0);
INSERT INTO "ptc_unpriced" VALUES(24,1798588800000000,'lab','','9b346041bc9a4957','never-priced','ok','query','',0,0,50000,'input',0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,3285.045,0.0,5114.838,0.0,0.0,-3254.438,1.01221500000000014555e+03,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0);
INSERT INTO "ptc_unpriced" VALUES(24,1798588800000000,'lab','','9b346041bc9a4957','never-priced','ok','query','',0,0,50000,'output',0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,44.474,0.0,91.053,0.0,0.0,-124.867,1.12669999999999959072e+01,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0);
INSERT INTO "ptc_unpriced" VALUES(24,1798588800000000,'lab','','9b346041bc9a4957','never-priced','ok','query','',0,0,50000,'one',0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,-2.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0);
CREATE TABLE ptc_writers (
    id BIGINT PRIMARY KEY,
    batch BIGINT NOT NULL,
    bytes BIGINT NOT NULL,
    written_us BIGINT NOT NULL
);
INSERT INTO "ptc_writers" VALUES(-3096768962752730419,5,46085,1798630249780590);
INSERT INTO "ptc_writers" VALUES(6034557553007513982,4,5557,1798630250193126);
CREATE INDEX ptc_records_request ON ptc_records (request_id) WHERE request_id <> '';
CREATE INDEX ptc_records_conversation ON ptc_records (conversation, time_us) WHERE conversation <> '';
CREATE INDEX ptc_records_warnings ON ptc_records (time_us) WHERE severity >= 1;
CREATE INDEX ptc_records_failures ON ptc_records (time_us) WHERE severity >= 2;
CREATE INDEX ptc_unpriced_model ON ptc_unpriced (model, start_us);
CREATE VIEW ptc_daily_usage AS
SELECT date(start_us / 1000000, 'unixepoch') AS day, app, team, fingerprint AS key, model,
    CAST(SUM(requests) AS BIGINT) AS requests,
    CAST(SUM(refused_requests) AS BIGINT) AS refused_requests,
    CAST(SUM(unmetered_requests) AS BIGINT) AS unmetered_requests,
    CAST(SUM(billed_responses) AS BIGINT) AS billed_responses,
    CAST(SUM(uncached_input_tokens + cache_read_tokens + cache_write_5m_tokens + cache_write_1h_tokens) AS BIGINT)
        AS input_tokens,
    CAST(SUM(cache_read_tokens) AS BIGINT) AS cache_read_tokens,
    CAST(SUM(cache_write_5m_tokens + cache_write_1h_tokens) AS BIGINT) AS cache_write_tokens,
    CAST(SUM(output_tokens) AS BIGINT) AS output_tokens,
    CAST(SUM(web_searches) AS BIGINT) AS web_searches,
    SUM(billed_usd) AS billed_usd,
    CAST(SUM(unpriced_tokens) AS BIGINT) AS unpriced_tokens,
    CAST(SUM(estimated_responses) AS BIGINT) AS estimated_responses,
    CAST(SUM(estimated_unpriced_responses) AS BIGINT) AS estimated_unpriced_responses,
    SUM(estimated_avoided_usd - estimated_overhead_usd) AS estimated_net_usd,
    SUM(estimated_net_usd_low) AS estimated_net_usd_low,
    SUM(estimated_net_usd_high) AS estimated_net_usd_high,
    SUM(estimated_avoided_tokens - estimated_overhead_tokens) AS estimated_net_tokens,
    SUM(estimated_net_tokens_low) AS estimated_net_tokens_low,
    SUM(estimated_net_tokens_high) AS estimated_net_tokens_high,
    SUM(estimated_container_usd) AS estimated_container_usd
FROM ptc_totals
WHERE hours = 24 AND outcome NOT IN ('missed_deadline', 'dropped')
GROUP BY 1, app, team, fingerprint, model;
CREATE VIEW ptc_daily_tools AS
SELECT date(start_us / 1000000, 'unixepoch') AS day, app, team, fingerprint AS key, model, tool,
    CAST(SUM(tool_requests) AS BIGINT) AS requests,
    CAST(SUM(programmatic_calls) AS BIGINT) AS programmatic_calls,
    CAST(SUM(programmatic_results) AS BIGINT) AS programmatic_results,
    CAST(SUM(programmatic_result_bytes) AS BIGINT) AS programmatic_result_bytes,
    CAST(SUM(direct_calls) AS BIGINT) AS direct_calls,
    CAST(SUM(direct_results) AS BIGINT) AS direct_results,
    CAST(SUM(direct_result_bytes) AS BIGINT) AS direct_result_bytes,
    CAST(SUM(overdue_calls) AS BIGINT) AS overdue_calls,
    CAST(SUM(tool_estimated_responses) AS BIGINT) AS estimated_responses,
    CAST(SUM(tool_estimated_unpriced_responses) AS BIGINT) AS estimated_unpriced_responses,
    SUM(estimated_avoided_usd - estimated_overhead_usd) AS estimated_net_usd,
    SUM(estimated_net_usd_low) AS estimated_net_usd_low,
    SUM(estimated_net_usd_high) AS estimated_net_usd_high,
    SUM(estimated_avoided_tokens - estimated_overhead_tokens) AS estimated_net_tokens,
    SUM(estimated_net_tokens_low) AS estimated_net_tokens_low,
    SUM(estimated_net_tokens_high) AS estimated_net_tokens_high
FROM ptc_totals
WHERE hours = 24 AND tool <> ''
GROUP BY 1, app, team, fingerprint, model, tool;
CREATE VIEW ptc_daily_findings AS
SELECT date(start_us / 1000000, 'unixepoch') AS day, app, team, fingerprint AS key, model, rule,
    CAST(SUM(denied) AS BIGINT) AS denied,
    CAST(SUM(repaired) AS BIGINT) AS repaired,
    CAST(SUM(warned) AS BIGINT) AS warned,
    CAST(SUM(would_deny) AS BIGINT) AS would_deny,
    CAST(SUM(would_repair) AS BIGINT) AS would_repair
FROM ptc_totals
WHERE hours = 24 AND rule <> ''
GROUP BY 1, app, team, fingerprint, model, rule;
CREATE VIEW ptc_daily_dropped AS
SELECT date(start_us / 1000000, 'unixepoch') AS day, CAST(SUM(dropped_records) AS BIGINT) AS dropped_records
FROM ptc_totals
WHERE hours = 24 AND outcome = 'dropped'
GROUP BY 1;
CREATE INDEX ptc_trial_members_latest ON ptc_trial_members (trial, last_us);
CREATE INDEX ptc_trial_marks_time ON ptc_trial_marks (time_us);
CREATE VIEW ptc_trial_conversations AS
SELECT t.id AS trial_id, t.app, t.name AS trial, m.arm, m.conversation, m.share, datetime(m.joined_us / 1000000, 'unixepoch') AS joined_at,
    CASE WHEN m.open_until_us > (julianday('now') - 2440587.5) * 86400000000 THEN 'open' ELSE m.ending END AS state,
    CAST(m.last_us - m.joined_us AS DOUBLE PRECISION) / 1000000 AS seconds,
    CAST(m.requests AS BIGINT) AS requests,
    m.billed_usd,
    CAST(m.tokens AS BIGINT) AS tokens,
    CAST(m.unpriced_tokens AS BIGINT) AS unpriced_tokens,
    CAST(m.unmetered_requests AS BIGINT) AS unmetered_requests,
    CAST(m.bad_requests AS BIGINT) AS bad_requests,
    CAST(m.damaged_histories AS BIGINT) AS damaged_histories,
    CAST(m.timeouts AS BIGINT) AS timeouts,
    m.estimated_container_seconds,
    m.estimated_container_usd
FROM ptc_trial_members m JOIN ptc_trials t ON t.id = m.trial;
CREATE VIEW ptc_trial_results AS
SELECT t.id AS trial_id, t.app, t.name AS trial, t.changed_arm, t.tools, datetime(t.started_us / 1000000, 'unixepoch') AS started_at,
    t.stopped_for, t.verdict,
    usd.central AS measured_saving_usd,
    usd.low AS measured_saving_usd_low,
    usd.high AS measured_saving_usd_high,
    tokens.central AS measured_saving_tokens,
    tokens.low AS measured_saving_tokens_low,
    tokens.high AS measured_saving_tokens_high,
    estimate.central AS estimated_saving_usd,
    estimate.low AS estimated_saving_usd_low,
    estimate.high AS estimated_saving_usd_high
FROM ptc_trials t
LEFT JOIN ptc_trial_savings usd ON usd.trial = t.id AND usd.figure = 'measured_saving_usd'
LEFT JOIN ptc_trial_savings tokens ON tokens.trial = t.id AND tokens.figure = 'measured_saving_tokens'
LEFT JOIN ptc_trial_savings estimate ON estimate.trial = t.id AND estimate.figure = 'estimated_saving_usd';
COMMIT;
