-- Two runs that aiwg 0.1.0 recorded with the stand-in for OMP. The digests are its own.
BEGIN TRANSACTION;
CREATE TABLE notes(run TEXT REFERENCES runs, at REAL, text TEXT);
CREATE TABLE runs(
        id TEXT PRIMARY KEY, title TEXT, project TEXT, tree TEXT,
        objective TEXT, done TEXT, verify TEXT, tools TEXT,
        turn_cap INTEGER, max_cost REAL, turn_seconds REAL, verify_seconds REAL,
        model TEXT, setup TEXT, started_at REAL, state TEXT, reason TEXT, ended_at REAL,
        generation INTEGER, pid INTEGER, pid_started REAL,
        request TEXT, question TEXT, answer TEXT, runtime TEXT,
        session_id TEXT, session_file TEXT, baseline TEXT,
        turns_before INTEGER, cost_before REAL);
INSERT INTO "runs" VALUES('9f8754ef','run in shop','/tmp/shop','/tmp/shop','Fix it','','true','',10,10.0,600.0,600.0,'fake/one','{"binary": "/usr/bin/omp", "version": "18.1.16", "extensions": ["/opt/lib/python3.11/site-packages/aiwg_omp/bridge/aiwg-bridge.ts"], "permissions": ["tools run without asking", "no guard; `aiwg deploy omp --policy guard` adds one"], "roles": {}, "settingsFiles": ["/home/owner/.omp/agent/settings.json", "/home/owner/.omp/agent/config.yml", "/tmp/shop/.omp/settings.json", "/tmp/shop/.omp/config.yml"], "profile": "/home/owner/.omp/agent"}',1.79890553854124951365e+09,'completed','the check passed',1.79890553878846120835e+09,1,20296,3121.72,'','','','{"model": "fake/one", "tools": [], "pid": 20302}','s','/home/owner/session','{"tree": "4b825dc642cb6eb9a060e54bf8d69288fbee4904", "commit": null, "dirty": null, "submodules": {}}',0,0.0);
INSERT INTO "runs" VALUES('eaf84596','run in shop','/tmp/shop','/tmp/shop','Fix it','','false','',1,10.0,600.0,600.0,'fake/one','{"binary": "/usr/bin/omp", "version": "18.1.16", "extensions": ["/opt/lib/python3.11/site-packages/aiwg_omp/bridge/aiwg-bridge.ts"], "permissions": ["tools run without asking", "no guard; `aiwg deploy omp --policy guard` adds one"], "roles": {}, "settingsFiles": ["/home/owner/.omp/agent/settings.json", "/home/owner/.omp/agent/config.yml", "/tmp/shop/.omp/settings.json", "/tmp/shop/.omp/config.yml"], "profile": "/home/owner/.omp/agent"}',1.79890553906951355936e+09,'cap_reached','the turns reached their cap of 1',1.798905539330751419e+09,1,20396,3122.25,'','','','{"model": "fake/one", "tools": [], "pid": 20402}','s','/home/owner/session','{"tree": "4b825dc642cb6eb9a060e54bf8d69288fbee4904", "commit": null, "dirty": null, "submodules": {}}',0,0.0);
CREATE TABLE turns(
        run TEXT REFERENCES runs, number INTEGER, model TEXT, prompt TEXT, started_at REAL,
        status TEXT, attempts INTEGER, cost REAL, reply TEXT, claim TEXT, ended_at REAL,
        change TEXT, verification TEXT, receipt TEXT, PRIMARY KEY(run, number));
INSERT INTO "turns" VALUES('9f8754ef',1,'fake/one','You are working unattended: nobody will answer a question. Make reasonable choices, and keep to this objective.

Objective:
Fix it

After your reply, this command is run for you, and it must pass. Do not weaken what it checks.
true

End your reply with one of these lines:
STATUS: done
STATUS: continue
STATUS: blocked
Use `continue` if work remains, and `blocked` only if you cannot go on without a person.
',1.79890553874682307248e+09,'answered',1,0.0,'Which module did you mean?','',1.79890553875926184658e+09,'{"tree": "4b825dc642cb6eb9a060e54bf8d69288fbee4904", "submodules": {}, "fileCount": 0, "files": []}','{"by": "supervisor", "command": "true", "outcome": "passed", "exitCode": 0, "seconds": 0.0, "output": ""}','{"objective": "sha256:af65e924b12f14f044f986ea2334c47b702eeb2cf6f6a1907f3382ca5c4cf6fd", "turn": "sha256:cb969b92b64cb7c48cef1fb38ee430a908ee577ed3fb8bd6565b14bb171652ce", "change": "sha256:7242a389f2dbab5654f657a2f865eb7f3b196498a3ab863f3fdeb8b10cc09eb3", "verification": "sha256:abbc323e031ce620ca172d50253f41735535d70010e8380427a35715e8064dea", "receipt": "sha256:41012d5920185fad7dc8f23092ef6560f28548798765f94fc2ff519c09e0e578"}');
INSERT INTO "turns" VALUES('eaf84596',1,'fake/one','You are working unattended: nobody will answer a question. Make reasonable choices, and keep to this objective.

Objective:
Fix it

After your reply, this command is run for you, and it must pass. Do not weaken what it checks.
false

End your reply with one of these lines:
STATUS: done
STATUS: continue
STATUS: blocked
Use `continue` if work remains, and `blocked` only if you cannot go on without a person.
',1.79890553928285312646e+09,'answered',1,0.0,'Which module did you mean?','',1.79890553929597139361e+09,'{"tree": "4b825dc642cb6eb9a060e54bf8d69288fbee4904", "submodules": {}, "fileCount": 0, "files": []}','{"by": "supervisor", "command": "false", "outcome": "failed", "exitCode": 1, "seconds": 0.0, "output": ""}','{"objective": "sha256:3aef2c890127f0ca52e43b596466f31826621b98ec2429009e4483e5c1e4a527", "turn": "sha256:aaa2d259a5e09ce9e7329f4814bdae2e89fbf382e2f8688a315514df30fc91a4", "change": "sha256:559da7cbe7b70a518fcef5790b1083e7fe7cf5555ca9de183167845e93bc31ba", "verification": "sha256:30f777c154141cd1cdc34f0e06ad003c87456250d0b476668db0118312e20ba5", "receipt": "sha256:b0018c816fbc03418a5c610dcb06c231cc6231a5e5bdb562ded58501b88a738e"}');
COMMIT;
PRAGMA user_version = 1;
