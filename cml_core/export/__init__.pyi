from .comparison_tables import (
    By as By,
    markdown_grid as markdown_grid,
    metric_table as metric_table,
    paper_table as paper_table,
    paper_tables as paper_tables,
    paper_to_latex as paper_to_latex,
    rank_table as rank_table,
    result_tables as result_tables,
    study_table as study_table,
    to_latex as to_latex,
    to_markdown as to_markdown,
)
from .corrections import corrected_file as corrected_file, labelled_table as labelled_table
from .network_files import (
    FILE_NAMES as FILE_NAMES,
    files_of_network as files_of_network,
    methods_paragraph as methods_paragraph,
    network_archive as network_archive,
)
from .report import html_report as html_report
from .tables import (
    Cell as Cell,
    ResultTable as ResultTable,
    TableFormat as TableFormat,
    count_marks as count_marks,
    table_bytes as table_bytes,
    to_csv as to_csv,
    too_much_for_a_sheet as too_much_for_a_sheet,
)
