"""What other programs call their columns, as patterns for the names that `name_key` gives."""

import re

from lander_cli.tables.headers import split_header
from lander_cli.tables.units import ABOVE_GROUND, ABOVE_SEA

_WANTED = "target|setpoint|desired|(?<!tu)des$|tund(?:vel|pos)|command|cmd"  # and not measured
_OWNER = (
    "(?:ship|lander|craft|vehicle|drone|rocket|player|pose|local|world|osd|gps|gnss|ekf|kalman|kf"
    "|est|estimated|filtered|smoothed|true|actual|current|field|inertial|transform|rb|rigidbody"
    "|payload|probe|capsule|cansat|quad|uav|robot|stateestimate|plane|aircraft|global|obs|observation"
    "|state|body|base|root|nav|position|velocities|[a-z]{0,9}[0-9]{0,4}log)*"
)
_SENSOR = (
    "baro|barometric|barometer|pressure|rel|relative|filtered|smoothed|gps|geo|raw|measured|true|actual"
    "|enhanced|mean|indicated|from(?:terrain|ground)"
)
_RANGING = "radar|radio|laser|lidar|sonar|tof|ultrasonic"
_QUALIFIER = f"(?:{_SENSOR}|{_RANGING}|{ABOVE_GROUND}|{ABOVE_SEA})*"
_SPEED = "(?:(?:lin|linear)?(?:v|vel|veloc|velocity|speed|spd)|(?:twist)+(?:linear)?|linear)"


def _position(axis: str) -> str:
    place = "(?:[op]|q?posw?|position|loc|location|translation)"
    source = "(?:true|est|estimated?|meas|hat|val)"
    return f"{_OWNER}(?:{place}?(?:{axis})|(?:{axis})(?:pos|position|coord|coordinate)){source}?"


def _speed(axis: str) -> str:
    return f"{_OWNER}(?:{_SPEED}(?:{axis})|(?:{axis})(?:{_SPEED}|(?<=[xyz])dot))(?:true|est|hat)?"


_OTHER_HEIGHTS = "surfacealtitude|höhe|hauteur|altura|altitud|altezza|高度|высота"
HEIGHT = f"{_OWNER}{_QUALIFIER}(?:altitude|alt|height|h|agl){_QUALIFIER}|{_OTHER_HEIGHTS}"
RANGE_FINDER = (
    f"{_OWNER}(?:rangefinder|distbottom|(?:{_RANGING})(?:range|dist|distance|altitude|alt|height)?"
    f"|(?:altitude|alt|height)(?:{_RANGING}))"
)
SHORT_RANGE = "(?i)tof|sonar|ultrasonic"
OVER_GROUND = f"(?i){ABOVE_GROUND}|surface|{_RANGING}|rel"
IMPERIAL = r"(?i)(?<![a-z])(?:feet|ft|imperial|mph|fpm|lb[sfm]?|slugs?|inhg)(?![a-z])"
FAHRENHEIT = r"(?i)fahrenheit|temp.*(?:[\W_]|deg)f\W*$"
ROBOTICS = "(?i)stateestimate|pose|odom|mocap|vicon|voltage|vbat"
SMOOTHED = "(?i)filt|smooth|kalman|kf|lpf|avg|average"
OVER_SEA = f"(?i){ABOVE_SEA}"

# Each axis's position and speed.
AXES = {
    axis: (_position(names), _speed(speeds))
    for axis, names, speeds in (
        ("x", "x|downrange", "x"),
        ("y", "y", "y"),
        ("z", "z", "z"),
        ("north", "r?north|(?<=p)n|(?<=pos)n", "n|north|fwd|forward"),
        ("east", "r?east|(?<=p)e|(?<=pos)e", "e|east|right|side"),
        ("up", "r?up|(?<=pos)u", "u|up|upwards?"),
        ("down", "r?down|(?<=p)d|(?<=pos)d", "d|down|downwards?"),
    )
}
CLIMB = (
    f"{_speed('vertical|vert|v')}|vsi?|vvi|crt|vario|rateofclimb"
    f"|{_OWNER}(?:(?:climb|ascent)(?:rate)?|(?:h|alt|altitude|height)(?:dot|rate))"
)
SINK = f"{_OWNER}(?:sink|descent)(?:rate|{_SPEED})|sink|rateofdescent"
ANY_SPEED = f"{_OWNER}(?:baro)?{_SPEED}"  # which may be vertical, or along the path
RATE_OF_H = "vh"  # if it is the slope of the height, and else a horizontal speed
LEVEL_SPEED = f"{_speed('horizontal|horiz|hor|h|ground|gnd|g|lat|lateral')}|hs|gs|sog"
# Whatever else may be a height or a speed of the craft. Such a column is a witness, and no more.
_NOT_MEASURED = (
    f"(?!.*(?:{_WANTED}|goal|plan(?!e)|predict|ref|max|min|limit|err(?!ain)|acc|home|terrain))"
)
LIKE_HEIGHT = f"{_NOT_MEASURED}.*(?:alt|height|agl|elev|baro).*"
OWN_MOTION = (
    f"{_NOT_MEASURED}(?!.*(?:air|(?<!sch)wind|rot|motor|prop|fan|ang|roll|pitch|yaw|sound|game|sim"
    "|level))"
)
LIKE_SPEED = "(?:.*(?:speed|spd|vel|drift).*|dx|xdot)"
LEVEL_PART = ".*x|.*drift.*"  # of a speed
AIRSPEED = ".*airspeed|.*k?[ict]as"
HEADING = f"{_OWNER}(?:heading|direction|dir|facing)"
ACCELERATION = "(?!.*(?:accura|cmd|target|[hvs]acc$)).*(?:acc|gforce|gload).*|a[xyz]?|g"
LIKE_DISTANCE = ".*(?:range|dist|track|offset|lateral|horiz|along|pos).*|[sd]"
# What is neither a place nor a speed of the craft, so that its numbers need not be looked at.
COUNTER = (
    "(?:.*(?:step|index|idx|count|seq|sample|iter|row|packet|unnamed|episode|trial|run).*"
    "|i|n|k|id|no|nr|turn)"
)
FRAME_TIME = "dt|delta(?:t|time)?|frametime|timestep"
SIGNAL_NAME = (
    "(?:signal|variable|channel|metric|parameter|quantity|field|key|tag|topic|sensor)(?:name)?|name"
)
CRAFT_ID = (
    "(?:env|agent|worker|vehicle|drone|lander|ship|craft|player|run|episode|trial|sys)"
    "(?:id|idx|index|no|num|number|name)?|id"
)
NO_MOTION = (
    f"{COUNTER}|[mgafpqe]|d[tv]|[agmf]g?[xyz]|(?:esc|rc|axis[pidf]).*|.*(?:lat|lon|long|lng)|.*(?:mass|fuel|prop"
    "|weight|thr|force|rpm|motor|pwm|servo|tvc|gimbal|stick|volt|bat|curr|amp|power|energy|temp|press|chamber|flow|hum|dens"
    "|rho|mach|drag|lift|(?<!sch)wind|air|acc|gyr|mag|grav|(?<!pay)load|sats|satel|numsv|gps[01]|dop|rssi|snr|signal|latitude|longitude"
    "|time|date|frame|tick|fps|score|reward|return|qvalue|epsilon|loss|action|live|health|level|state|status|mode|phase"
    "|stage|flag|head|hdg|yaw|roll|pitch|(?<!r)ang|omega|course|heart|isp(?!l)|twr|deltav|burn"
    f"|engine|{_WANTED}|goal|plan(?!e)|predict|ref|max|min|limit|err(?!ain)|pid"
    "|contact|attitude|euler|quat).*|.*(?:phi|theta|psi)|ori(?:entation)?[xyz]?"
)
NO_TILT = (
    ".*(?:head|hdg|yaw|course|track|bearing|azim|psi|lat|lon|lng|temp|gamma|path|(?<!sch)wind|gimbal|servo"
    f"|tvc|nozzle|fin|slope|aoa|alpha|attack|{_WANTED}|dir|gyr|rate|acc|varian|sigma|std|cog).*"
)
TERRAIN = "(?:terrain|ground|surface|floor)(?:height|elevation|elev|level|altitude|alt|y|z)?"
QUATERNION = {
    axis: f".*(?:(?:q|quat|quaternion|orientation|rotation|rot){axis}|(?:q|quat){place})"
    for place, axis in enumerate("wxyz")
}
NUMBERED = "(?!.*(?:motor|servo|rc|cov|act|ctrl)).*[0-9]"
TURNED = (  # about any axis
    f"{_OWNER}(?:(?:rotation|rot|orientation|ori|attitude|euler|ang|angles?|tilt)+[xyz]?|theta|phi|lean"
    "|bank(?:angle)?|inclination|sin(?:theta|phi|angle|tilt)|up[xz]|r[xyz])"
)
_PLACE = "(?:gps|gnss|latlon|latlong|latlng|coordinates|coords)"  # both in one cell
LATITUDE = f"{_OWNER}(?:lat(?:itude)?|{_PLACE}0)"
LONGITUDE = f"{_OWNER}(?:lon|long|lng|longitude|{_PLACE}1)"
_FRAME = "(?:ori|orientation|att|attitude|euler|angle|rot|rotation|imu|ahrs|stabilizer)*"
ATTITUDE = {
    name: f"{_OWNER}{_FRAME}{spelt}(?:angle)?(?:true|est)?|{_OWNER}rpy[{place}{axis}]"
    for place, (name, spelt, axis) in enumerate(
        (("roll", "roll", "x"), ("pitch", "pi?tch", "y"), ("yaw", "yaw", "z"))
    )
}
ATTITUDE_LETTERS = ("r", "p", "y|yaw"), ("phi", "theta", "psi")  # which count only side by side
EULER = f"{_OWNER}(?:rotation|rot|orientation|ori|attitude|euler|angles?)+"  # before an axis
TILT = f"{_OWNER}(?:ang|angle|tilt)(?:angle)?"
UPRIGHT = f"{_OWNER}(?:updot|dotup|upright(?:ness)?|cos(?:theta|phi|angle|tilt))"  # a cosine
LIKE_TILT = (
    f"{_NOT_MEASURED}(?!.*(?:rate|vel|speed|gyr|dot|stick|rc|input|control|servo|gimbal|cam|mount"
    "|pid|trim|tvc|fin|prop|blade|torque|moment|scroll|out|bias|(?:roll|pitch)[pid]$|sp$|des))"
    f"(?:.*(?:roll|pitch|tilt).*|(?!{NO_TILT}$).*(?:(?<!r)(?<!ch)[aáâ]ng(?!ular|v)|lean|incl|upright|theta$|phi$).*)"
)

# A flag's own header; the headers of columns of words; and the words that raise each flag.
_WHOSE = (
    "(?:ship|lander|craft|vehicle|drone|rocket|player|agent|plane|aircraft|hull|body|osd|sim|game"
    "|env|episode|mission|landing|flight|infos?|state|status|flags?|events?|is|has|was|did|b)*"
)
_RAISED = "(?:flag|detected|event|occurred|bool)?"
AIRBORNE = f"{_WHOSE}(?:flying|inair|airborne|inflight){_RAISED}"  # which says so by being false
_GEAR = "(?:is|has|leg|foot|gear|unit|skid|wheel|left|right|nose|main|[lr0-9]){0,3}"
FLAGS = {
    "landed": f"{AIRBORNE}|{_WHOSE}(?:landed|on(?:ground|floor)|grounded|touchdown){_RAISED}"
    f"|{_GEAR}(?:(?:ground|in)?contact|wow|weightonwheels){_GEAR}|(?:left|right)(?:leg|foot)",
    "crashed": f"{_WHOSE}(?:crashed|crash|destroyed|exploded|wrecked){_RAISED}",
}
STATUS = (
    "(?:final|end)?(?:flight|game|mission|landing|lander|ship|craft|vehicle|player|sim|run|episode)?"
    "(?:state|status|outcome|result|event|phase|verdict|reason|situation)(?:name)?"
)
WORDS = {
    "landed": r"(?i)^(?!no).*(?:landed|touch.?down|on.?ground|splash)",
    "crashed": r"(?i)^(?!no).*(?<!not.)(?<!no.)(?:crash|destroyed|explo(?:de|sion))"
    # A tally, a setting and a flag that is false are no report.
    r"(?!(?<=\d.crash)es|e?s\W*\d|[\W_]*(?:count|rate|limit|threshold)|\w*\s*[:=]\s*(?:0|false|no)\s*(?:$|[^\d.]))",
}
# A sentence that says when a craft would crash, as under a teacher's table.
RULE = (
    r"(?i)\b(?:otherwise|else|would|will|means|avoid|not to),? (?:\w{1,20} ){0,2}"
    r"(?:crash|destroy|explo)|crash\w* (?:if|unless)\b"
)
FLYING = r"(?i)\s*(?:flying|airborne|hover(?:ing)?|in.?(?:air|flight))\s*"  # as a last status
# A flight's own failure: its whole status, so that `GPS failed` is none; or a flag for either end.
FAILURE = (
    r"(?i)[\W_]*(?:(?:the|you|mission|landing|lander|ship|craft|flight|game|over|result|status|outcome)[\W_]*)*"
    r"(?:fail(?:ed|ure)?|unsuccessful|dead|died|death|killed|los[te]|loss|wreck(?:ed)?|boom|ko"
    r"|(?:tipped|toppled|fell|rolled)(?:[\W_]*over)?|overturned|too[\W_]*(?:fast|hard|steep)"
    r"|(?:missed|off)[\W_]*(?:the[\W_]*)?(?:pad|target)?(?<!off)"
    r"|(?:hard|bad|failed|unsafe)[\W_]*landing)[\W\d_]*(?:[:(,-].*)?"
)
FAILED = f"{_WHOSE}(?:failed|failure|dead){_RAISED}"
SUCCEEDED = (
    f"{_WHOSE}(?:success(?:ful)?|succeeded|alive|survived|won){_RAISED}"
    "|(?:safe|successful)landing|landedsafely"
)
# What reports a crash under any header. A name such as `crash test 3` does not.
CRASH_REPORT = (
    r"(?i)crashed|destroyed|exploded|crash[\W_]*(?:detected|land)"
    r"|^\W*(?:crash|explosion)\s*(?:[!:.]|$)"
)


def fits(pattern: str, header: str) -> bool:
    return bool(re.fullmatch(pattern, split_header(header).name))
