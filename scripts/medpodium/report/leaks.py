"""The leaderboard without the test cases that the official train or val set gives away."""

from medpodium.report.results import TaskResults
from medpodium.report.standings import board_table
from medpodium.report.table import Table, number_column
from medpodium.report.words import listing, plural


def leak_sentence(results: TaskResults) -> str:
    """How many test cases are leaked, and what leaving them out does to the ranking."""
    leaked, cases = results.summary["leaked"], results.summary["cases"]
    if not leaked:
        return ""
    cause = "an image or a patient with the train or validation set"
    if leaked == cases:
        return f"Every test case shares {cause}, so there is no leaderboard without leaks."
    text = f"{leaked:,.0f} of {plural(cases, 'test case')} share{'s' * (leaked == 1)} {cause}."
    board = results.tables["without_leaks"].dropna(subset="rank")
    if len(board) < 2:
        return text
    moved = board[board["rank"] != board["rank_on_all"]]
    moves = [
        f"{row.method} from {row.rank_on_all:.0f} to {row.rank:.0f}" for row in moved.itertuples()
    ]
    outcome = f"ranks move: {listing(moves, 4)}" if moves else "no rank moves"
    top = list(board["method"][board["tier"] == 1])
    winner = top[0] if len(top) == 1 else ""
    verdict = f" {winner} is then the clear winner." if winner else " The clear winner is lost."
    changed = winner != results.summary["winner"]
    return f"{text} Without {'it' if leaked == 1 else 'them'}, {outcome}.{verdict * changed}"


def without_leaks(results: TaskResults) -> list[Table]:
    board = results.tables["without_leaks"].set_index("method")
    if board.empty:
        return []
    table = board_table(results, board, board)
    leaked, cases = results.summary["leaked"], results.summary["cases"]
    caption = (
        f"The whole protocol again, on {plural(cases - leaked, 'case')}. {leak_sentence(results)} "
        f"{table.caption}"
    )
    columns = list(table.columns)
    columns.insert(2, number_column("Rank on all", board["rank_on_all"], 0, direction=-1))
    return [
        Table("without_leaks", "Leaderboard without leaked cases", caption, columns, table.breaks)
    ]
