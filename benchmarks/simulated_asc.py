"""Writes simulated ASC recordings of any length, with the mix of lines of a reading study."""

from pathlib import Path

import numpy as np

RATE = 500
TRIAL_SECONDS = 20
WORDS = 75
_HEADER = """** CONVERTED FROM simulated.edf
** DATE: Mon Feb  3 09:30:00 2020
** TYPE: EDF_FILE BINARY EVENT SAMPLE TAGGED
** VERSION: EYELINK II 1
** SOURCE: EYELINK CL
** EYELINK II CL v5.15 Jan 24 2018
** CAMERA: Eyelink GL Version 1.2 Sensor=AI7
**

MSG\t1000000 DISPLAY_COORDS 0 0 1919 1079
MSG\t1000000 GAZECOREF SOURCE simulated
"""
_SETTINGS = f"GAZE\tRIGHT\tRATE\t {RATE}.00\tTRACKING\tCR\tFILTER\t2"


def write_recording(path: Path, minutes: float, seed: int = 0) -> Path:
    """Write a monocular 500 Hz file. An hour has 1.8 million samples and about 70 MB."""
    random = np.random.default_rng(seed)
    with path.open("w", encoding="ascii", newline="\n") as file:
        file.write(_HEADER)
        for trial in range(round(minutes * 60 / TRIAL_SECONDS)):
            file.write(
                trial_lines(trial + 1, 1_001_000 + trial * (TRIAL_SECONDS + 2) * 1000, random)
            )
    return path


def trial_lines(number: int, start: int, random: np.random.Generator) -> str:
    lines = [f"MSG\t{start} TRIALID {number}"]
    lines += [
        f"MSG\t{start} !V IAREA RECTANGLE {word + 1} {word * 9} 100 {word * 9 + 9} 160 word"
        for word in range(WORDS)
    ]
    lines += [
        f"MSG\t{start} RECCFG CR {RATE} 2 1 R",
        f"MSG\t{start} ELCLCFG MTABLER",
        f"MSG\t{start} GAZE_COORDS 0.00 0.00 1919.00 1079.00",
        f"START\t{start} \tRIGHT\tSAMPLES\tEVENTS",
        "PRESCALER\t1\nVPRESCALER\t1\nPUPIL\tAREA",
        f"EVENTS\t{_SETTINGS}\nSAMPLES\t{_SETTINGS}",
    ]
    time, step = start, 1000 // RATE
    x, y = 200.0, 200.0
    while time < start + TRIAL_SECONDS * 1000:
        count = int(random.integers(60, 170))
        noise = random.normal((x, y, 1000), (1, 1, 30), (count, 3)).tolist()
        lines.append(f"SFIX R   {time}")
        lines += [
            f"{time + n * step}\t{gx:7.1f}\t{gy:7.1f}\t{pupil:5.0f}.0\t..."
            for n, (gx, gy, pupil) in enumerate(noise)
        ]
        end = time + (count - 1) * step
        lines.append(f"EFIX R   {time}\t{end}\t{count * step}\t{x:7.1f}\t{y:7.1f}\t   1000")
        time, before = end + step, (x, y)
        x, y = random.uniform((-20, 50), (1900, 1050)).tolist()
        is_blink = random.random() < 0.05
        count = 60 if is_blink else 16
        end = time + (count - 1) * step
        lines.append(f"SSACC R  {time}")
        if is_blink:
            lines.append(f"SBLINK R {time}")
            lines += [f"{t}\t   .\t   .\t    0.0\t..." for t in range(time, end + 1, step)]
            lines.append(f"EBLINK R {time}\t{end}\t{count * step}")
        else:
            lines += [
                f"{time + n * step}\t{gx:7.1f}\t{gy:7.1f}\t 1000.0\t..."
                for n, (gx, gy) in enumerate(np.linspace(before, (x, y), count).tolist())
            ]
        places = "\t".join(f"{value:7.1f}" for value in (*before, x, y))
        lines.append(f"ESACC R  {time}\t{end}\t{count * step}\t{places}\t   4.20\t    280")
        time = end + step
    lines += [
        f"END\t{time} \tSAMPLES\tEVENTS\tRES\t  36.00\t  35.00",
        f"MSG\t{time} !V TRIAL_VAR item {number}",
        f"MSG\t{time} TRIAL_RESULT 0\n",
    ]
    return "\n".join(lines)
