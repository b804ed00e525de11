package dialect

type traits int

const (
	leader    traits = 1 << iota // [Leader node–only functions]
	compute                      // [Compute node–only functions]
	aggregate                    // takes DISTINCT, and OVER with a frame
	framed                       // needs OVER, and takes a frame
	ranking                      // needs OVER, and takes no frame
	datePart                     // the first argument is a bare word
)

const many = 1 << 16

// function is an entry of the [SQL functions reference]. In its template, @ is all of the
// arguments and @1 the first. With no template, PostgreSQL's function of that name does the job.
type function struct {
	least, most int
	template    string
	traits      traits
}

var functions = map[string]function{
	// [Aggregate functions]
	"count":       {1, 1, "", aggregate},
	"min":         {1, 1, "", aggregate},
	"max":         {1, 1, "", aggregate},
	"sum":         {1, 1, "standin.sum(@)", aggregate},
	"avg":         {1, 1, "standin.avg(@)", aggregate},
	"any_value":   {1, 1, "standin.first_known(@)", aggregate},
	"bool_and":    {1, 1, "", aggregate},
	"bool_or":     {1, 1, "", aggregate},
	"bit_and":     {1, 1, "", aggregate},
	"bit_or":      {1, 1, "", aggregate},
	"stddev":      {1, 1, "", aggregate},
	"stddev_samp": {1, 1, "", aggregate},
	"stddev_pop":  {1, 1, "", aggregate},
	"variance":    {1, 1, "", aggregate},
	"var_samp":    {1, 1, "", aggregate},
	"var_pop":     {1, 1, "", aggregate},
	"median":      {1, 1, "percentile_cont(0.5) within group (order by @)", compute},

	// [Window functions]
	"row_number":   {0, 0, "", ranking},
	"rank":         {0, 0, "", ranking},
	"dense_rank":   {0, 0, "", ranking},
	"percent_rank": {0, 0, "", ranking},
	"cume_dist":    {0, 0, "", ranking},
	"ntile":        {1, 1, "", ranking},
	"lag":          {1, 2, "", ranking},
	"lead":         {1, 2, "", ranking},
	"first_value":  {1, 1, "", framed},
	"last_value":   {1, 1, "", framed},
	"nth_value":    {2, 2, "", framed},

	// [Conditional expressions]
	"coalesce": {1, many, "", 0},
	"nvl":      {1, many, "coalesce(@)", 0},
	"nvl2":     {3, 3, "case when (@1) is not null then @2 else @3 end", 0},
	"nullif":   {2, 2, "", 0},
	"greatest": {1, many, "", 0},
	"least":    {1, many, "", 0},

	// [String functions]
	"len":              {1, 1, "length(@)", 0},
	"length":           {1, 1, "", 0},
	"char_length":      {1, 1, "", 0},
	"character_length": {1, 1, "", 0},
	"octet_length":     {1, 1, "", 0},
	"lower":            {1, 1, "", 0},
	"upper":            {1, 1, "", 0},
	"initcap":          {1, 1, "", 0},
	"left":             {2, 2, "", 0},
	"right":            {2, 2, "", 0},
	"substring":        {2, 3, "substr(@)", 0},
	"substr":           {2, 3, "", leader},
	"split_part":       {3, 3, "", 0},
	"strpos":           {2, 2, "", 0},
	"charindex":        {2, 2, "strpos(@2, @1)", 0},
	"replace":          {3, 3, "", 0},
	"translate":        {3, 3, "", 0},
	"btrim":            {1, 2, "", 0},
	"ltrim":            {1, 2, "", 0},
	"rtrim":            {1, 2, "", 0},
	"lpad":             {2, 3, "", 0},
	"rpad":             {2, 3, "", 0},
	"repeat":           {2, 2, "", 0},
	"reverse":          {1, 1, "", 0},
	"concat":           {2, 2, "((@1) || (@2))", 0},
	"chr":              {1, 1, "", 0},
	"ascii":            {1, 1, "", 0},
	"quote_ident":      {1, 1, "", 0},
	"regexp_replace":   {2, 3, "standin.regexp_replace(@)", 0},
	"regexp_substr":    {2, 4, "coalesce(regexp_substr(@), left(@1, 0))", 0},
	"regexp_count":     {2, 3, "", 0},
	"regexp_instr":     {2, 4, "", 0},

	// [Hash functions], [VARBYTE functions]
	"md5":      {1, 1, "", 0},
	"sha2":     {2, 2, "standin.sha2(@)", 0},
	"fnv_hash": {1, 1, "hashtextextended((@1)::text, 0)", 0},
	"checksum": {1, 1, "hashtext((@1)::text)", 0},
	"to_hex":   {1, 1, "standin.to_hex(@)", 0},
	"from_hex": {1, 1, "decode(@1, 'hex')", 0},

	// [Math functions]
	"abs":     {1, 1, "", 0},
	"sign":    {1, 1, "", 0},
	"ceil":    {1, 1, "", 0},
	"ceiling": {1, 1, "", 0},
	"floor":   {1, 1, "", 0},
	"round":   {1, 2, "standin.round(@)", 0},
	"trunc":   {1, 2, "standin.trunc(@)", 0},
	"mod":     {2, 2, "", 0},
	"power":   {2, 2, "", 0},
	"sqrt":    {1, 1, "", 0},
	"exp":     {1, 1, "", 0},
	"ln":      {1, 1, "", 0},
	"log":     {1, 1, "", 0},
	"random":  {0, 0, "", 0},

	// [Date and time functions], [Data type formatting functions]
	"getdate":          {0, 0, "standin.getdate()", 0},
	"timeofday":        {0, 0, "", 0},
	"now":              {0, 0, "", leader},
	"age":              {1, 2, "", leader},
	"dateadd":          {3, 3, "standin.dateadd(@1, @2, (@3)::timestamp)", datePart},
	"datediff":         {3, 3, "standin.datediff(@1, (@2)::timestamp, (@3)::timestamp)", datePart},
	"date_part":        {2, 2, "", datePart},
	"date_trunc":       {2, 2, "standin.date_trunc(@)", 0},
	"convert_timezone": {2, 3, "standin.convert_timezone(@)", 0},
	"timezone":         {2, 2, "", 0},
	"to_char":          {2, 2, "", 0},
	"to_date":          {2, 2, "", 0},
	"to_timestamp":     {2, 2, "", 0},
	"to_number":        {2, 2, "", 0},

	// [JSON functions], [SUPER type information functions]
	"json_parse":             {1, 1, "(@1)::text::jsonb", 0},
	"json_serialize":         {1, 1, "standin.json_serialize(@)", 0},
	"json_size":              {1, 1, "octet_length(standin.compact(@))", 0},
	"json_typeof":            {1, 1, "jsonb_typeof(@)", 0},
	"json_extract_path_text": {2, 6, "standin.json_extract_path_text(@)", 0},

	// [System information functions], [System administration functions], and PostgreSQL 8.0's
	// functions for reading the catalog, which AWS's drivers use.
	"version":                {0, 0, "standin.version()", leader},
	"current_database":       {0, 0, "standin.database()", 0},
	"db_collation":           {0, 0, "'case_sensitive'::varchar", leader},
	"current_schema":         {0, 0, "", leader},
	"current_setting":        {1, 2, "standin.setting(@)", leader},
	"set_config":             {3, 3, "", leader},
	"has_database_privilege": {2, 3, "standin.has_database_privilege(@)", leader},
	"has_schema_privilege":   {2, 3, "", leader},
	"has_function_privilege": {2, 3, "", leader},
	"oidvectortypes":         {1, 1, "", leader},
	"has_table_privilege":    {2, 3, "", leader},
	"pg_backend_pid":         {0, 0, "current_setting('standin.pid')::int", 0},
	"pg_cancel_backend":      {1, 1, "pg_cancel_backend(@)::int", leader},
	"pg_terminate_backend":   {1, 1, "pg_terminate_backend(@)::int", leader},
	"format_type":            {2, 2, "standin.format_type(@)", leader},
	"obj_description":        {1, 2, "", leader},
	"col_description":        {2, 2, "", leader},
	"pg_get_expr":            {2, 2, "standin.first_argument(@)", leader},
	"pg_get_constraintdef":   {1, 1, "replace(pg_get_constraintdef(@), ' DEFERRABLE', '')", leader},
	"pg_get_userbyid":        {1, 1, "", leader},
	"pg_table_is_visible":    {1, 1, "", leader},
}

// bareFunctions are written without parentheses.
var bareFunctions = map[string]function{
	"sysdate":           {template: "localtimestamp"},
	"current_date":      {template: "current_date"},
	"current_user":      {template: "current_user"},
	"session_user":      {template: "session_user"},
	"user":              {template: "current_user"},
	"current_user_id":   {template: "standin.user_id(current_user)"},
	"current_schema":    {template: "current_schema", traits: leader},
	"current_timestamp": {template: "current_timestamp", traits: leader},
}

// [Date parts for date or timestamp functions]
var dateParts = map[string]string{
	"year":        " year years y yr yrs ",
	"quarter":     " quarter quarters qtr qtrs ",
	"month":       " month months mon mons ",
	"week":        " week weeks w ",
	"day":         " day days d ",
	"dow":         " dayofweek dow dw weekday ",
	"doy":         " dayofyear doy dy yearday ",
	"hour":        " hour hours h hr hrs ",
	"minute":      " minute minutes m min mins ",
	"second":      " second seconds s sec secs ",
	"millisecond": " millisecond milliseconds ms msec msecs ",
	"microsecond": " microsecond microseconds microsec us usec usecs ",
	"epoch":       " epoch ",
}
