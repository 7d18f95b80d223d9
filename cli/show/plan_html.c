#include "base/embed.h"
#include "show/plan.h"

EMBED(page_markup, "cli/show/page/plan.html");
EMBED(page_style, "cli/show/page/plan.css");
EMBED(page_script, "cli/show/page/plan.js");

/* The model's text enters the page as JSON alone, and the script shows it as text alone. */
void plan_print_html(arena *pool, const cJSON *plan, const char *title, FILE *stream)
{
    cJSON *data = json_own(pool, cJSON_CreateObject());
    cJSON_AddStringToObject(data, "title", title);
    cJSON_AddItemToObject(data, "plan",
                          cJSON_CreateObjectReference(plan_account(pool, plan)->child));
    fprintf(stream,
            "%s<style>\n%s</style>\n<script id=\"data\" type=\"application/json\">\n%s</script>\n"
            "<script>\n%s</script>\n",
            page_markup, page_style, json_text(pool, data), page_script);
}
